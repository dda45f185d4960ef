# Language models, and what is done with them.


rule _train_language_model:
    input:
        pipeline.inputs("train_language_model@{name}"),
    output:
        directory(f"results/{NAME}/language_models/trained/{{name}}"),
        f"records/{NAME}/train_language_model@{{name}}.json",
    log:
        f"logs/{NAME}/train_language_model@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.language_models),
    threads: pipeline.threads("train_language_model@{name}")
    resources:
        gpu=pipeline.gpus("train_language_model@{name}"),
    shell:
        "{STAGE} train_language_model@{wildcards.name} 2>&1 | tee {log}"


rule _adapt:
    input:
        pipeline.inputs("adapt@{name}"),
    output:
        directory(f"results/{NAME}/language_models/adapted/{{name}}"),
        f"records/{NAME}/adapt@{{name}}.json",
    log:
        f"logs/{NAME}/adapt@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.adapted),
    threads: pipeline.threads("adapt@{name}")
    resources:
        gpu=pipeline.gpus("adapt@{name}"),
    shell:
        "{STAGE} adapt@{wildcards.name} 2>&1 | tee {log}"


rule _mix:
    input:
        pipeline.inputs("mix@{name}"),
    output:
        directory(f"results/{NAME}/mixtures/{{name}}"),
        f"records/{NAME}/mix@{{name}}.json",
    log:
        f"logs/{NAME}/mix@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.mixtures),
    shell:
        "{STAGE} mix@{wildcards.name} 2>&1 | tee {log}"


rule _sample:
    input:
        pipeline.inputs("sample@{name}"),
    output:
        directory(f"results/{NAME}/samples/{{name}}"),
        f"records/{NAME}/sample@{{name}}.json",
    log:
        f"logs/{NAME}/sample@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.samples),
    shell:
        "{STAGE} sample@{wildcards.name} 2>&1 | tee {log}"
