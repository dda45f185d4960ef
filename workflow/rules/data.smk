# Fetching and tokenizing. These go first, so that bad input stops a run early.


rule _fetch:
    input:
        pipeline.inputs("fetch@{name}"),
    output:
        directory(f"data/raw/{NAME}/{{name}}"),
        f"records/{NAME}/fetch@{{name}}.json",
    log:
        f"logs/{NAME}/fetch@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.datasets),
    priority: 3
    shell:
        "{STAGE} fetch@{wildcards.name} 2>&1 | tee {log}"


rule _copy:
    input:
        pipeline.inputs("copy@{name}"),
    output:
        directory(f"data/raw/{NAME}/{{name}}"),
        f"records/{NAME}/copy@{{name}}.json",
    log:
        f"logs/{NAME}/copy@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.files),
    priority: 3
    shell:
        "{STAGE} copy@{wildcards.name} 2>&1 | tee {log}"


rule _tokenize:
    input:
        pipeline.inputs("tokenize@{name}"),
    output:
        directory(f"data/prepared/{NAME}/corpora/{{name}}"),
        f"records/{NAME}/tokenize@{{name}}.json",
    log:
        f"logs/{NAME}/tokenize@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.corpora),
    priority: 3
    threads: lambda wildcards: study.corpora[wildcards.name].workers
    shell:
        "{STAGE} tokenize@{wildcards.name} 2>&1 | tee {log}"


rule _prepare:
    input:
        pipeline.inputs("prepare@{name}"),
    output:
        directory(f"data/prepared/{NAME}/tasks/{{name}}"),
        f"records/{NAME}/prepare@{{name}}.json",
    log:
        f"logs/{NAME}/prepare@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.tasks),
    priority: 3
    shell:
        "{STAGE} prepare@{wildcards.name} 2>&1 | tee {log}"
