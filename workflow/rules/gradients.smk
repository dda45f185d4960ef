# The gradient study.


rule _measure_jacobians:
    input:
        pipeline.inputs("measure_jacobians@{name}"),
    output:
        directory(f"results/{NAME}/jacobians/{{name}}"),
        f"records/{NAME}/measure_jacobians@{{name}}.json",
    log:
        f"logs/{NAME}/measure_jacobians@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.jacobians),
    shell:
        "{STAGE} measure_jacobians@{wildcards.name} 2>&1 | tee {log}"


rule _train_recall:
    input:
        pipeline.inputs("train_recall@{name}"),
    output:
        directory(f"results/{NAME}/recall/{{name}}"),
        f"records/{NAME}/train_recall@{{name}}.json",
    log:
        f"logs/{NAME}/train_recall@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.recall),
    threads: pipeline.threads("train_recall@{name}")
    resources:
        gpu=pipeline.gpus("train_recall@{name}"),
    shell:
        "{STAGE} train_recall@{wildcards.name} 2>&1 | tee {log}"
