# Embeddings that are not pretrained on a corpus here.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _skip_pretraining:
    """Stand for no pretraining, as a folder like any other embedding's.

    Runs unrolled.tasks.transfer.reuse:describe_random.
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

    Runs unrolled.tasks.transfer.reuse:reuse_embedding.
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


rule _continue_bilm:
    """Go on pretraining a biLM, on a task's training text.

    Runs unrolled.tasks.transfer.continued:continue_bilm.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.continued[w.name].task}"),
        bilm=lambda w: ancient(f"results/{NAME}/embeddings/{study.continued[w.name].bilm}"),
        stale=pipeline.stale("continue_bilm@{name}"),
    output:
        result=update(directory(f"results/{NAME}/embeddings/{{name}}")),
        record=update(f"records/{NAME}/continue_bilm@{{name}}.json"),
    log:
        f"logs/{NAME}/continue_bilm@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.continued),
    threads: pipeline.threads("continue_bilm@{name}")
    resources:
        gpu=pipeline.gpus("continue_bilm@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} continue_bilm@{wildcards.name} --version 2 2>&1 | {TEE} {log}"
