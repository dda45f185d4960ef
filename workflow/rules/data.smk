# Fetching and tokenizing. These go first, so that bad input stops a run early.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _fetch:
    """Download a data set of the catalog, or take it from the mirror.

    Runs unrolled.data.fetch:fetch_dataset.
    """
    input:
        entry=ancient("data/catalog/{name}"),
        stale=pipeline.stale("fetch@{name}"),
    output:
        result=update(directory(f"data/raw/{NAME}/{{name}}")),
        record=update(f"records/{NAME}/fetch@{{name}}.json"),
    log:
        f"logs/{NAME}/fetch@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.datasets),
    priority: 3
    localrule: True
    shell:
        "{STAGE} fetch@{wildcards.name} --version 1 2>&1 | {TEE} {log}"


rule _copy:
    """Copy your own file or folder into the study.

    Runs unrolled.data.fetch:copy_files.
    """
    input:
        path=lambda w: ancient(f"{study.files[w.name]}"),
        stale=pipeline.stale("copy@{name}"),
    output:
        result=update(directory(f"data/raw/{NAME}/{{name}}")),
        record=update(f"records/{NAME}/copy@{{name}}.json"),
    log:
        f"logs/{NAME}/copy@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.files),
    priority: 3
    shell:
        "{STAGE} copy@{wildcards.name} --version 1 2>&1 | {TEE} {log}"


rule _tokenize:
    """Turn raw text into a corpus of word ids, without any task's dev and test.

    Runs unrolled.data.tokenize_corpus:tokenize_corpus.
    """
    input:
        raw=pipeline.inputs("tokenize@{name}", "raw"),
        held_out=pipeline.inputs("tokenize@{name}", "held_out"),
        stale=pipeline.stale("tokenize@{name}"),
    output:
        result=update(directory(f"data/prepared/{NAME}/corpora/{{name}}")),
        record=update(f"records/{NAME}/tokenize@{{name}}.json"),
    log:
        f"logs/{NAME}/tokenize@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.corpora),
    priority: 3
    threads: pipeline.threads("tokenize@{name}")
    shell:
        "{STAGE} tokenize@{wildcards.name} --version 2 2>&1 | {TEE} {log}"


rule _prepare:
    """Read, split and check a task's labelled files.

    Runs unrolled.tasks.reading.prepare:prepare_task.
    """
    input:
        raw=lambda w: ancient(f"data/raw/{NAME}/{study.tasks[w.name].data.source}"),
        stale=pipeline.stale("prepare@{name}"),
    output:
        result=update(directory(f"data/prepared/{NAME}/tasks/{{name}}")),
        record=update(f"records/{NAME}/prepare@{{name}}.json"),
    log:
        f"logs/{NAME}/prepare@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.tasks),
    priority: 3
    shell:
        "{STAGE} prepare@{wildcards.name} --version 3 2>&1 | {TEE} {log}"


rule _hold_out:
    """List a task's dev and test text, which no corpus may keep.

    Runs unrolled.tasks.reading.prepare:list_held_out.
    """
    input:
        data=ancient(f"data/prepared/{NAME}/tasks/{{name}}"),
        stale=pipeline.stale("hold_out@{name}"),
    output:
        result=update(directory(f"data/raw/{NAME}/_held_out/{{name}}")),
        record=update(f"records/{NAME}/hold_out@{{name}}.json"),
    log:
        f"logs/{NAME}/hold_out@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.tasks),
    priority: 3
    shell:
        "{STAGE} hold_out@{wildcards.name} --version 1 2>&1 | {TEE} {log}"
