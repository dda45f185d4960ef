# The gradient study.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _measure_jacobians:
    """Measure how far back a language model's gradient reaches.

    Runs unrolled.gradients.jacobians:measure_jacobians.
    """
    input:
        models=pipeline.inputs("measure_jacobians@{name}", "model_folders"),
        texts=pipeline.inputs("measure_jacobians@{name}", "text_folders"),
        stale=pipeline.stale("measure_jacobians@{name}"),
    output:
        result=update(directory(f"results/{NAME}/jacobians/{{name}}")),
        record=update(f"records/{NAME}/measure_jacobians@{{name}}.json"),
    log:
        f"logs/{NAME}/measure_jacobians@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.jacobians),
    shell:
        "{STAGE} measure_jacobians@{wildcards.name} --version 1 2>&1 | {TEE} {log}"


rule _train_recall:
    """Train a cell to recall a symbol over growing distances.

    Runs unrolled.gradients.recall:train_recall.
    """
    input:
        stale=pipeline.stale("train_recall@{name}"),
    output:
        result=update(directory(f"results/{NAME}/recall/{{name}}")),
        record=update(f"records/{NAME}/train_recall@{{name}}.json"),
    log:
        f"logs/{NAME}/train_recall@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.recall),
    threads: pipeline.threads("train_recall@{name}")
    resources:
        gpu=pipeline.gpus("train_recall@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} train_recall@{wildcards.name} --version 1 2>&1 | {TEE} {log}"
