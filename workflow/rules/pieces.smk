# Tables of word pieces.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _extract_pieces:
    """Take a transformer's table of pieces, and make it narrow.

    Runs unrolled.embeddings.pieces.extract:extract_pieces.
    """
    input:
        transformer=lambda w: ancient(
            f"results/{NAME}/embeddings/{study.pieces[w.name].transformer}"
        ),
        texts=pipeline.inputs("extract_pieces@{name}", "text_folders"),
        stale=pipeline.stale("extract_pieces@{name}"),
    output:
        result=update(directory(f"results/{NAME}/embeddings/{{name}}")),
        record=update(f"records/{NAME}/extract_pieces@{{name}}.json"),
    log:
        f"logs/{NAME}/extract_pieces@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.pieces),
    shell:
        "{STAGE} extract_pieces@{wildcards.name} --version 4 2>&1 | {TEE} {log}"
