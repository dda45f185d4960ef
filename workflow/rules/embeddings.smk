# Embeddings that are not trained here.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _skip_pretraining:
    """Stand for no pretraining, as a folder like any other embedding's.

    Runs unrolled.embeddings.reuse:describe_random.
    """
    input:
        stale=pipeline.stale("skip_pretraining"),
    output:
        result=update(directory(f"results/{NAME}/embeddings/random")),
        record=update(f"records/{NAME}/skip_pretraining.json"),
    log:
        f"logs/{NAME}/skip_pretraining.log",
    shell:
        "{STAGE} skip_pretraining --version 1 2>&1 | {TEE} {log}"


rule _reuse:
    """Take a finished embedding, or a task's model, from elsewhere.

    Runs unrolled.embeddings.reuse:reuse_embedding.
    """
    input:
        path=lambda w: ancient(f"{study.pretrained[w.name].path}"),
        stale=pipeline.stale("reuse@{name}"),
    output:
        result=update(directory(f"results/{NAME}/embeddings/{{name}}")),
        record=update(f"records/{NAME}/reuse@{{name}}.json"),
    log:
        f"logs/{NAME}/reuse@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.pretrained),
    shell:
        "{STAGE} reuse@{wildcards.name} --version 2 2>&1 | {TEE} {log}"
