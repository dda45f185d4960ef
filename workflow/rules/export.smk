# Models to take away.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _export:
    """Write a task's best model as ONNX, and check it on dev.

    Runs unrolled.export.write:export_best.
    """
    input:
        best=ancient(f"best/{NAME}"),
        data=ancient(f"data/prepared/{NAME}/tasks/{{name}}"),
        stale=pipeline.stale("export@{name}"),
    output:
        result=update(directory(f"exports/{NAME}/{{name}}")),
        record=update(f"records/{NAME}/export@{{name}}.json"),
    log:
        f"logs/{NAME}/export@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.exports),
    shell:
        "{STAGE} export@{wildcards.name} --version 3 2>&1 | {TEE} {log}"
