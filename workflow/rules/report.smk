# What a study ends in: the best model of each task, and the report.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _register:
    """Keep each task's best model on dev, in a folder and in MLflow's registry.

    Runs unrolled.pipeline.register:register_models.
    """
    input:
        results=pipeline.outputs_in(f"results/{NAME}"),
        stale=pipeline.stale("register"),
    output:
        result=update(directory(f"best/{NAME}")),
        record=update(f"records/{NAME}/register.json"),
    log:
        f"logs/{NAME}/register.log",
    shell:
        "{STAGE} register --version 2 2>&1 | tee -i {log}"


rule _report:
    """Write the tables, the figures and the page.

    Runs unrolled.reporting.report:write_report.
    """
    input:
        results=pipeline.outputs_in(f"results/{NAME}"),
        stale=pipeline.stale("report"),
    output:
        result=report(
            update(directory(f"reports/{NAME}")), patterns=["{page}.html"], category="Report"
        ),
        record=update(f"records/{NAME}/report.json"),
    log:
        f"logs/{NAME}/report.log",
    shell:
        "{STAGE} report --version 5 2>&1 | tee -i {log}"
