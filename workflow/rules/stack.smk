# Stacks of embeddings.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _stack:
    """Put two embeddings side by side.

    Runs unrolled.embeddings.stack.spec:stack_embeddings.
    """
    input:
        first=lambda w: ancient(f"results/{NAME}/embeddings/{study.stacks[w.name].of[0]}"),
        second=lambda w: ancient(f"results/{NAME}/embeddings/{study.stacks[w.name].of[1]}"),
        stale=pipeline.stale("stack@{name}"),
    output:
        result=update(directory(f"results/{NAME}/embeddings/{{name}}")),
        record=update(f"records/{NAME}/stack@{{name}}.json"),
    log:
        f"logs/{NAME}/stack@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.stacks),
    shell:
        "{STAGE} stack@{wildcards.name} --version 1 2>&1 | {TEE} {log}"
