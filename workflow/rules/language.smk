# Language models, and what is done with them.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _train_language_model:
    """Train and score a Kneser-Ney or neural language model.

    Runs unrolled.language.train:train_language_model.
    """
    input:
        corpus=lambda w: ancient(
            f"data/prepared/{NAME}/corpora/{study.language_models[w.name].corpus}"
        ),
        stale=pipeline.stale("train_language_model@{name}"),
    output:
        result=update(directory(f"results/{NAME}/language_models/trained/{{name}}")),
        record=update(f"records/{NAME}/train_language_model@{{name}}.json"),
    log:
        f"logs/{NAME}/train_language_model@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.language_models),
    threads: pipeline.threads("train_language_model@{name}")
    resources:
        gpu=pipeline.gpus("train_language_model@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} train_language_model@{wildcards.name} --version 1 2>&1 | {TEE} {log}"


rule _adapt:
    """Score a language model that goes on learning from what it has scored.

    Runs unrolled.language.adapt:adapt.
    """
    input:
        corpus=pipeline.inputs("adapt@{name}", "corpus_folder"),
        model=lambda w: ancient(
            f"results/{NAME}/language_models/trained/{study.adapted[w.name].model}"
        ),
        stale=pipeline.stale("adapt@{name}"),
    output:
        result=update(directory(f"results/{NAME}/language_models/adapted/{{name}}")),
        record=update(f"records/{NAME}/adapt@{{name}}.json"),
    log:
        f"logs/{NAME}/adapt@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.adapted),
    threads: pipeline.threads("adapt@{name}")
    resources:
        gpu=pipeline.gpus("adapt@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} adapt@{wildcards.name} --version 1 2>&1 | {TEE} {log}"


rule _mix:
    """Interpolate language models, with weights fitted on dev.

    Runs unrolled.language.scores:mix.
    """
    input:
        rows=pipeline.inputs("mix@{name}", "rows"),
        stale=pipeline.stale("mix@{name}"),
    output:
        result=update(directory(f"results/{NAME}/mixtures/{{name}}")),
        record=update(f"records/{NAME}/mix@{{name}}.json"),
    log:
        f"logs/{NAME}/mix@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.mixtures),
    shell:
        "{STAGE} mix@{wildcards.name} --version 1 2>&1 | {TEE} {log}"


rule _sample:
    """Generate text for the report.

    Runs unrolled.language.interface:write_samples.
    """
    input:
        model=lambda w: ancient(
            f"results/{NAME}/language_models/trained/{study.samples[w.name].model}"
        ),
        stale=pipeline.stale("sample@{name}"),
    output:
        result=update(directory(f"results/{NAME}/samples/{{name}}")),
        record=update(f"records/{NAME}/sample@{{name}}.json"),
    log:
        f"logs/{NAME}/sample@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.samples),
    shell:
        "{STAGE} sample@{wildcards.name} --version 1 2>&1 | {TEE} {log}"
