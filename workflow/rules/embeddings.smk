# Pretraining. The biLM takes longest, so it starts first.


rule _skip_pretraining:
    input:
        pipeline.inputs("skip_pretraining"),
    output:
        directory(f"results/{NAME}/embeddings/random"),
        f"records/{NAME}/skip_pretraining.json",
    log:
        f"logs/{NAME}/skip_pretraining.log",
    shell:
        "{STAGE} skip_pretraining 2>&1 | tee {log}"


rule _train_word2vec:
    input:
        pipeline.inputs("train_word2vec@{name}"),
    output:
        directory(f"results/{NAME}/embeddings/{{name}}"),
        f"records/{NAME}/train_word2vec@{{name}}.json",
    log:
        f"logs/{NAME}/train_word2vec@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.word2vec),
    priority: 1
    shell:
        "{STAGE} train_word2vec@{wildcards.name} 2>&1 | tee {log}"


rule _train_bilm:
    input:
        pipeline.inputs("train_bilm@{name}"),
    output:
        directory(f"results/{NAME}/embeddings/{{name}}"),
        f"records/{NAME}/train_bilm@{{name}}.json",
    log:
        f"logs/{NAME}/train_bilm@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.bilm),
    priority: 2
    threads: pipeline.threads("train_bilm@{name}")
    resources:
        gpu=pipeline.gpus("train_bilm@{name}"),
    shell:
        "{STAGE} train_bilm@{wildcards.name} 2>&1 | tee {log}"


rule _reuse:
    input:
        pipeline.inputs("reuse@{name}"),
    output:
        directory(f"results/{NAME}/embeddings/{{name}}"),
        f"records/{NAME}/reuse@{{name}}.json",
    log:
        f"logs/{NAME}/reuse@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.pretrained),
    shell:
        "{STAGE} reuse@{wildcards.name} 2>&1 | tee {log}"


rule _continue_bilm:
    input:
        pipeline.inputs("continue_bilm@{name}"),
    output:
        directory(f"results/{NAME}/embeddings/{{name}}"),
        f"records/{NAME}/continue_bilm@{{name}}.json",
    log:
        f"logs/{NAME}/continue_bilm@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.continued),
    threads: pipeline.threads("continue_bilm@{name}")
    resources:
        gpu=pipeline.gpus("continue_bilm@{name}"),
    shell:
        "{STAGE} continue_bilm@{wildcards.name} 2>&1 | tee {log}"


rule _stack:
    input:
        pipeline.inputs("stack@{name}"),
    output:
        directory(f"results/{NAME}/embeddings/{{name}}"),
        f"records/{NAME}/stack@{{name}}.json",
    log:
        f"logs/{NAME}/stack@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.stacks),
    shell:
        "{STAGE} stack@{wildcards.name} 2>&1 | tee {log}"
