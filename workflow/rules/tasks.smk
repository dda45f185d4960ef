# Baselines, the grid of task × embedding × seed, and named variants.


rule _score_baseline:
    input:
        pipeline.inputs("score_baseline@{name}"),
    output:
        directory(f"results/{NAME}/baselines/{{name}}"),
        f"records/{NAME}/score_baseline@{{name}}.json",
    log:
        f"logs/{NAME}/score_baseline@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.tasks),
    shell:
        "{STAGE} score_baseline@{wildcards.name} 2>&1 | tee {log}"


rule _finetune:
    input:
        pipeline.inputs("finetune@{task}-{embedding}-{seed}"),
    output:
        directory(f"results/{NAME}/tasks/{{task}}/{{embedding}}/seed{{seed}}"),
        f"records/{NAME}/finetune@{{task}}-{{embedding}}-{{seed}}.json",
    log:
        f"logs/{NAME}/finetune@{{task}}-{{embedding}}-{{seed}}.log",
    wildcard_constraints:
        task=one_of(study.grid.tasks),
        embedding=one_of(study.grid.embeddings),
        seed=one_of(map(str, study.grid.seeds)),
    threads: pipeline.threads("finetune@{task}-{embedding}-{seed}")
    resources:
        gpu=pipeline.gpus("finetune@{task}-{embedding}-{seed}"),
    shell:
        "{STAGE} finetune@{wildcards.task}-{wildcards.embedding}-{wildcards.seed} 2>&1 | tee {log}"


rule _finetune_variant:
    input:
        pipeline.inputs("finetune_variant@{name}"),
    output:
        directory(f"results/{NAME}/variants/{{name}}"),
        f"records/{NAME}/finetune_variant@{{name}}.json",
    log:
        f"logs/{NAME}/finetune_variant@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.variants),
    threads: pipeline.threads("finetune_variant@{name}")
    resources:
        gpu=pipeline.gpus("finetune_variant@{name}"),
    shell:
        "{STAGE} finetune_variant@{wildcards.name} 2>&1 | tee {log}"


rule _score_averaged:
    input:
        pipeline.inputs("score_averaged@{name}"),
    output:
        directory(f"results/{NAME}/averaged/{{name}}"),
        f"records/{NAME}/score_averaged@{{name}}.json",
    log:
        f"logs/{NAME}/score_averaged@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.averaged),
    threads: pipeline.threads("score_averaged@{name}")
    resources:
        gpu=pipeline.gpus("score_averaged@{name}"),
    shell:
        "{STAGE} score_averaged@{wildcards.name} 2>&1 | tee {log}"
