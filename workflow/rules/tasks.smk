# Baselines, the grid of task × embedding × seed, and named variants.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _score_baseline:
    """Score the simple systems that a task's models have to beat.

    Runs unrolled.tasks.baselines:score_baseline.
    """
    input:
        data=ancient(f"data/prepared/{NAME}/tasks/{{name}}"),
        stale=pipeline.stale("score_baseline@{name}"),
    output:
        result=update(directory(f"results/{NAME}/baselines/{{name}}")),
        record=update(f"records/{NAME}/score_baseline@{{name}}.json"),
    log:
        f"logs/{NAME}/score_baseline@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.tasks),
    shell:
        "{STAGE} score_baseline@{wildcards.name} --version 3 2>&1 | {TEE} {log}"


rule _score_averaged:
    """Score an MLP on the mean of a text's vectors.

    Runs unrolled.tasks.classification.averaged:score_averaged.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.averaged[w.name].task}"),
        embedding=lambda w: ancient(f"results/{NAME}/embeddings/{study.averaged[w.name].embedding}"),
        stale=pipeline.stale("score_averaged@{name}"),
    output:
        result=update(directory(f"results/{NAME}/averaged/{{name}}")),
        record=update(f"records/{NAME}/score_averaged@{{name}}.json"),
    log:
        f"logs/{NAME}/score_averaged@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.averaged),
    threads: pipeline.threads("score_averaged@{name}")
    resources:
        gpu=pipeline.gpus("score_averaged@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} score_averaged@{wildcards.name} --version 2 2>&1 | {TEE} {log}"


rule _score_predictions:
    """Score another tool's predictions.

    Runs unrolled.tasks.external_predictions:score_predictions.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.predictions[w.name].task}"),
        raw=lambda w: ancient(f"data/raw/{NAME}/{study.predictions[w.name].source}"),
        stale=pipeline.stale("score_predictions@{name}"),
    output:
        result=update(directory(f"results/{NAME}/predictions/{{name}}")),
        record=update(f"records/{NAME}/score_predictions@{{name}}.json"),
    log:
        f"logs/{NAME}/score_predictions@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.predictions),
    shell:
        "{STAGE} score_predictions@{wildcards.name} --version 2 2>&1 | {TEE} {log}"


rule _finetune:
    """Train and score a task's model with one embedding and seed.

    Runs unrolled.tasks.finetune:finetune.
    """
    input:
        data=ancient(f"data/prepared/{NAME}/tasks/{{task}}"),
        embedding=ancient(f"results/{NAME}/embeddings/{{embedding}}"),
        stale=pipeline.stale("finetune@{task}-{embedding}-{seed}"),
    output:
        result=update(directory(f"results/{NAME}/tasks/{{task}}/{{embedding}}/seed{{seed}}")),
        record=update(f"records/{NAME}/finetune@{{task}}-{{embedding}}-{{seed}}.json"),
    log:
        f"logs/{NAME}/finetune@{{task}}-{{embedding}}-{{seed}}.log",
    wildcard_constraints:
        task=one_of(study.grid.tasks),
        embedding=one_of(study.grid.embeddings),
        seed=one_of(study.grid.seeds),
    threads: pipeline.threads("finetune@{task}-{embedding}-{seed}")
    resources:
        gpu=pipeline.gpus("finetune@{task}-{embedding}-{seed}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} finetune@{wildcards.task}-{wildcards.embedding}-{wildcards.seed} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 2>&1 | {TEE} {log}"


rule _finetune_variant:
    """Train and score a task's model with changed settings.

    Runs unrolled.tasks.finetune:finetune.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.variants[w.name].task}"),
        embedding=lambda w: ancient(f"results/{NAME}/embeddings/{study.variants[w.name].embedding}"),
        text=pipeline.inputs("finetune_variant@{name}", "text_folder"),
        stale=pipeline.stale("finetune_variant@{name}"),
    output:
        result=update(directory(f"results/{NAME}/variants/{{name}}")),
        record=update(f"records/{NAME}/finetune_variant@{{name}}.json"),
    log:
        f"logs/{NAME}/finetune_variant@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.variants),
    threads: pipeline.threads("finetune_variant@{name}")
    resources:
        gpu=pipeline.gpus("finetune_variant@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} finetune_variant@{wildcards.name} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 2>&1 | {TEE} {log}"
