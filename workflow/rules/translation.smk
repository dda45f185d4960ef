# What is done with trained translators.


rule _run_ensemble:
    input:
        pipeline.inputs("run_ensemble@{name}"),
    output:
        directory(f"results/{NAME}/ensembles/{{name}}"),
        f"records/{NAME}/run_ensemble@{{name}}.json",
    log:
        f"logs/{NAME}/run_ensemble@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.ensembles),
    threads: pipeline.threads("run_ensemble@{name}")
    resources:
        gpu=pipeline.gpus("run_ensemble@{name}"),
    shell:
        "{STAGE} run_ensemble@{wildcards.name} 2>&1 | tee {log}"


rule _rescore:
    input:
        pipeline.inputs("rescore@{name}"),
    output:
        directory(f"results/{NAME}/rescoring/{{name}}"),
        f"records/{NAME}/rescore@{{name}}.json",
    log:
        f"logs/{NAME}/rescore@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.rescoring),
    threads: pipeline.threads("rescore@{name}")
    resources:
        gpu=pipeline.gpus("rescore@{name}"),
    shell:
        "{STAGE} rescore@{wildcards.name} 2>&1 | tee {log}"


rule _probe_translators:
    input:
        pipeline.inputs("probe_translators@{name}"),
    output:
        directory(f"results/{NAME}/probes/{{name}}"),
        f"records/{NAME}/probe_translators@{{name}}.json",
    log:
        f"logs/{NAME}/probe_translators@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.probes.translators),
    threads: pipeline.threads("probe_translators@{name}")
    resources:
        gpu=pipeline.gpus("probe_translators@{name}"),
    shell:
        "{STAGE} probe_translators@{wildcards.name} 2>&1 | tee {log}"
