# Models label or back-translate raw text, and others learn from it.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _gather_text:
    """Choose raw text for a task, split as its labels are, without dev and test.

    Runs unrolled.teaching.raw_text:gather_text.
    """
    input:
        raw=pipeline.inputs("gather_text@{name}", "raw"),
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.unlabelled[w.name].task}"),
        stale=pipeline.stale("gather_text@{name}"),
    output:
        result=update(directory(f"data/prepared/{NAME}/unlabelled/{{name}}")),
        record=update(f"records/{NAME}/gather_text@{{name}}.json"),
    log:
        f"logs/{NAME}/gather_text@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.unlabelled),
    priority: 3
    shell:
        "{STAGE} gather_text@{wildcards.name} --version 5 2>&1 | {TEE} {log}"


rule _label_text_shard:
    """Do a share of the work of _label_text beforehand.

    Runs unrolled.teaching.label:label_text.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.students[w.name].task}"),
        text=lambda w: ancient(f"data/prepared/{NAME}/unlabelled/{study.students[w.name].text}"),
        teachers=pipeline.inputs("label_text@{name}", "teacher_folders"),
        embedding=pipeline.inputs("label_text@{name}", "embedding_folder"),
        stale=pipeline.stale("label_text@{name}"),
    output:
        done=temp(touch(f".snakemake/{NAME}.shards/label_text@{{name}}/{{shard}}")),
    log:
        f"logs/{NAME}/label_text@{{name}}.{{shard}}.log",
    wildcard_constraints:
        name=one_of(study.students),
    priority: 1
    threads: pipeline.threads("label_text@{name}")
    resources:
        gpu=pipeline.gpus("label_text@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} label_text@{wildcards.name} --version 2 --shard {wildcards.shard} 2>&1 | {TEE} {log}"


rule _label_text:
    """Have a student's teachers label the raw text.

    Runs unrolled.teaching.label:label_text.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.students[w.name].task}"),
        text=lambda w: ancient(f"data/prepared/{NAME}/unlabelled/{study.students[w.name].text}"),
        teachers=pipeline.inputs("label_text@{name}", "teacher_folders"),
        embedding=pipeline.inputs("label_text@{name}", "embedding_folder"),
        stale=pipeline.stale("label_text@{name}"),
        shards=pipeline.shards(
            "label_text@{name}", f".snakemake/{NAME}.shards/label_text@{{name}}/{{shard}}"
        ),
    output:
        result=update(directory(f"results/{NAME}/labelled/{{name}}")),
        record=update(f"records/{NAME}/label_text@{{name}}.json"),
    log:
        f"logs/{NAME}/label_text@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.students),
    priority: 1
    threads: pipeline.threads("label_text@{name}")
    resources:
        gpu=pipeline.gpus("label_text@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} label_text@{wildcards.name} --version 2 2>&1 | {TEE} {log}"


rule _teach:
    """Train and score a student, on true labels and on its teachers'.

    Runs unrolled.teaching.student:teach.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.students[w.name].task}"),
        embedding=lambda w: ancient(f"results/{NAME}/embeddings/{study.students[w.name].embedding}"),
        text=lambda w: ancient(f"data/prepared/{NAME}/unlabelled/{study.students[w.name].text}"),
        labels=ancient(f"results/{NAME}/labelled/{{name}}"),
        teachers=pipeline.inputs("teach@{name}", "teacher_folders"),
        stale=pipeline.stale("teach@{name}"),
    output:
        result=update(directory(f"results/{NAME}/students/{{name}}")),
        record=update(f"records/{NAME}/teach@{{name}}.json"),
    log:
        f"logs/{NAME}/teach@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.students),
    priority: 1
    threads: pipeline.threads("teach@{name}")
    resources:
        gpu=pipeline.gpus("teach@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} teach@{wildcards.name} --version 3,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 2>&1 | {TEE} {log}"


rule _back_translate:
    """Train a translator the other way round, and have it translate the raw text.

    Runs unrolled.teaching.back_translation:back_translate.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.back_translated[w.name].task}"),
        embedding=ancient(f"results/{NAME}/embeddings/random"),
        text=lambda w: ancient(
            f"data/prepared/{NAME}/unlabelled/{study.back_translated[w.name].text}"
        ),
        stale=pipeline.stale("back_translate@{name}"),
    output:
        result=update(directory(f"results/{NAME}/synthetic/{{name}}")),
        record=update(f"records/{NAME}/back_translate@{{name}}.json"),
    log:
        f"logs/{NAME}/back_translate@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.back_translated),
    priority: 1
    threads: pipeline.threads("back_translate@{name}")
    resources:
        gpu=pipeline.gpus("back_translate@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} back_translate@{wildcards.name} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 2>&1 | {TEE} {log}"


rule _finetune_back_translated:
    """Train and score a translator, on true pairs and on back-translated ones.

    Runs unrolled.teaching.back_translation:finetune_back_translated.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.back_translated[w.name].task}"),
        embedding=lambda w: ancient(
            f"results/{NAME}/embeddings/{study.back_translated[w.name].embedding}"
        ),
        pairs=ancient(f"results/{NAME}/synthetic/{{name}}"),
        stale=pipeline.stale("finetune_back_translated@{name}"),
    output:
        result=update(directory(f"results/{NAME}/back_translated/{{name}}")),
        record=update(f"records/{NAME}/finetune_back_translated@{{name}}.json"),
    log:
        f"logs/{NAME}/finetune_back_translated@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.back_translated),
    priority: 1
    threads: pipeline.threads("finetune_back_translated@{name}")
    resources:
        gpu=pipeline.gpus("finetune_back_translated@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} finetune_back_translated@{wildcards.name} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 2>&1 | {TEE} {log}"
