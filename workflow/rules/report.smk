# What a study ends in: the best model of each task, and the report.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _train_final:
    """Where there are folds, train the system that is expected to win on every label.

    Runs unrolled.teaching.final:train_final.
    """
    input:
        data=pipeline.inputs("train_final@{name}", "data_folder"),
        text=pipeline.inputs("train_final@{name}", "text_folder"),
        embeddings=pipeline.inputs("train_final@{name}", "embedding_folders"),
        stale=pipeline.stale("train_final@{name}"),
    output:
        result=update(directory(f"results/{NAME}/models/{{name}}")),
        record=update(f"records/{NAME}/train_final@{{name}}.json"),
    log:
        f"logs/{NAME}/train_final@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.tasks),
    priority: 4
    threads: pipeline.threads("train_final@{name}")
    resources:
        gpu=pipeline.gpus("train_final@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} train_final@{wildcards.name} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 2>&1 | {TEE} {log}"


rule _register:
    """Keep each task's best model, in a folder and in MLflow's registry.

    Runs unrolled.reporting.register:register_models.
    """
    input:
        results=pipeline.inputs("register", "result_folders"),
        stale=pipeline.stale("register"),
    output:
        result=update(directory(f"best/{NAME}")),
        record=update(f"records/{NAME}/register.json"),
    log:
        f"logs/{NAME}/register.log",
    shell:
        "{STAGE} register --version 3 2>&1 | {TEE} {log}"


rule _report:
    """Write the tables, the figures and the page.

    Runs unrolled.reporting.report:write_report.
    """
    input:
        results=pipeline.inputs("report", "result_folders"),
        stale=pipeline.stale("report"),
    output:
        result=report(
            update(directory(f"reports/{NAME}")), patterns=["{page}.html"], category="Report"
        ),
        record=update(f"records/{NAME}/report.json"),
    log:
        f"logs/{NAME}/report.log",
    shell:
        "{STAGE} report --version 7 2>&1 | {TEE} {log}"
