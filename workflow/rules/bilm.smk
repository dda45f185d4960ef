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
