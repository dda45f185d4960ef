# What each layer of an embedding knows.


rule _probe_labels:
    input:
        pipeline.inputs("probe_labels@{name}"),
    output:
        directory(f"results/{NAME}/probes/{{name}}"),
        f"records/{NAME}/probe_labels@{{name}}.json",
    log:
        f"logs/{NAME}/probe_labels@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.probes.labels),
    threads: pipeline.threads("probe_labels@{name}")
    resources:
        gpu=pipeline.gpus("probe_labels@{name}"),
    shell:
        "{STAGE} probe_labels@{wildcards.name} 2>&1 | tee {log}"


rule _probe_senses:
    input:
        pipeline.inputs("probe_senses@{name}"),
    output:
        directory(f"results/{NAME}/probes/{{name}}"),
        f"records/{NAME}/probe_senses@{{name}}.json",
    log:
        f"logs/{NAME}/probe_senses@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.probes.senses),
    threads: pipeline.threads("probe_senses@{name}")
    resources:
        gpu=pipeline.gpus("probe_senses@{name}"),
    shell:
        "{STAGE} probe_senses@{wildcards.name} 2>&1 | tee {log}"


rule _find_contexts:
    input:
        pipeline.inputs("find_contexts@{name}"),
    output:
        directory(f"results/{NAME}/probes/{{name}}"),
        f"records/{NAME}/find_contexts@{{name}}.json",
    log:
        f"logs/{NAME}/find_contexts@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.probes.contexts),
    threads: pipeline.threads("find_contexts@{name}")
    resources:
        gpu=pipeline.gpus("find_contexts@{name}"),
    shell:
        "{STAGE} find_contexts@{wildcards.name} 2>&1 | tee {log}"
