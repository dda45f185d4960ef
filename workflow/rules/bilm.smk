# The biLM. It takes longest, so it starts first.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _train_bilm:
    """Pretrain a biLM on a tokenized corpus.

    Runs unrolled.embeddings.bilm.pretrain:train_bilm.
    """
    input:
        corpus=lambda w: ancient(f"data/prepared/{NAME}/corpora/{study.bilm[w.name].corpus}"),
        stale=pipeline.stale("train_bilm@{name}"),
    output:
        result=update(directory(f"results/{NAME}/embeddings/{{name}}")),
        record=update(f"records/{NAME}/train_bilm@{{name}}.json"),
    log:
        f"logs/{NAME}/train_bilm@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.bilm),
    priority: 2
    threads: pipeline.threads("train_bilm@{name}")
    resources:
        gpu=pipeline.gpus("train_bilm@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} train_bilm@{wildcards.name} --version 2 2>&1 | {TEE} {log}"


rule _continue_bilm:
    """Go on pretraining a biLM, on a task's training text.

    Runs unrolled.embeddings.bilm.continued:continue_bilm.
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
