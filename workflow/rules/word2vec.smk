# Word vectors.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _train_word2vec:
    """Train CBOW or skip-gram vectors on a tokenized corpus.

    Runs unrolled.embeddings.word2vec.pretrain:train_word2vec.
    """
    input:
        corpus=lambda w: ancient(f"data/prepared/{NAME}/corpora/{study.word2vec[w.name].corpus}"),
        stale=pipeline.stale("train_word2vec@{name}"),
    output:
        result=update(directory(f"results/{NAME}/embeddings/{{name}}")),
        record=update(f"records/{NAME}/train_word2vec@{{name}}.json"),
    log:
        f"logs/{NAME}/train_word2vec@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.word2vec),
    priority: 1
    shell:
        "{STAGE} train_word2vec@{wildcards.name} --version 2 2>&1 | {TEE} {log}"
