# Audits of the training labels.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _audit:
    """Rank the training examples that are likeliest to be labelled wrongly.

    Runs unrolled.annotating.audit:audit_labels.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.audits[w.name].task}"),
        embedding=lambda w: ancient(f"results/{NAME}/embeddings/{study.audits[w.name].embedding}"),
        stale=pipeline.stale("audit@{name}"),
    output:
        result=update(directory(f"results/{NAME}/audits/{{name}}")),
        record=update(f"records/{NAME}/audit@{{name}}.json"),
    log:
        f"logs/{NAME}/audit@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.audits),
    threads: pipeline.threads("audit@{name}")
    resources:
        gpu=pipeline.gpus("audit@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} audit@{wildcards.name} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 2>&1 | {TEE} {log}"
