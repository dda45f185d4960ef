# What a study ends in: the best model of each task, and the report.


rule _register:
    input:
        pipeline.inputs("register"),
    output:
        directory(f"best/{NAME}"),
        f"records/{NAME}/register.json",
    log:
        f"logs/{NAME}/register.log",
    shell:
        "{STAGE} register 2>&1 | tee {log}"


rule _report:
    input:
        pipeline.inputs("report"),
    output:
        report(directory(f"reports/{NAME}"), patterns=["{page}.html"], category="Report"),
        f"records/{NAME}/report.json",
    log:
        f"logs/{NAME}/report.log",
    shell:
        "{STAGE} report 2>&1 | tee {log}"
