# Published transformers.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _pin_transformer:
    """Download a transformer, and record which revision of it is read.

    Runs unrolled.embeddings.transformer.pin:pin_transformer.
    """
    input:
        stale=pipeline.stale("pin_transformer@{name}"),
    output:
        result=update(directory(f"results/{NAME}/embeddings/{{name}}")),
        record=update(f"records/{NAME}/pin_transformer@{{name}}.json"),
    log:
        f"logs/{NAME}/pin_transformer@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.transformers),
    priority: 3
    localrule: True
    shell:
        "{STAGE} pin_transformer@{wildcards.name} --version 3 2>&1 | {TEE} {log}"
