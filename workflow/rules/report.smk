# Tables and figures.


rule _report:
    input:
        pipeline.inputs("report"),
    output:
        directory(f"reports/{NAME}"),
        f"records/{NAME}/report.json",
    log:
        f"logs/{NAME}/report.log",
    shell:
        "{STAGE} report 2>&1 | tee {log}"
