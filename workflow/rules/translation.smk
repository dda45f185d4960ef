# What is done with trained translators.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _run_ensemble:
    """Translate with several models that search together.

    Runs unrolled.tasks.translation.rescoring:run_ensemble.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.ensembles[w.name].task}"),
        models=pipeline.inputs("run_ensemble@{name}", "model_folders"),
        stale=pipeline.stale("run_ensemble@{name}"),
    output:
        result=update(directory(f"results/{NAME}/ensembles/{{name}}")),
        record=update(f"records/{NAME}/run_ensemble@{{name}}.json"),
    log:
        f"logs/{NAME}/run_ensemble@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.ensembles),
    threads: pipeline.threads("run_ensemble@{name}")
    resources:
        gpu=pipeline.gpus("run_ensemble@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} run_ensemble@{wildcards.name} --version 3 2>&1 | {TEE} {log}"


rule _rescore:
    """Rank n-best lists anew, with weights tuned on dev.

    Runs unrolled.tasks.translation.rescoring:rescore.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.rescoring[w.name].task}"),
        lister=pipeline.inputs("rescore@{name}", "lister_folder"),
        lists=pipeline.inputs("rescore@{name}", "lists_folder"),
        language=lambda w: ancient(
            f"results/{NAME}/language_models/trained/{study.rescoring[w.name].language_model}"
        ),
        models=pipeline.inputs("rescore@{name}", "model_folders"),
        stale=pipeline.stale("rescore@{name}"),
    output:
        result=update(directory(f"results/{NAME}/rescoring/{{name}}")),
        record=update(f"records/{NAME}/rescore@{{name}}.json"),
    log:
        f"logs/{NAME}/rescore@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.rescoring),
    threads: pipeline.threads("rescore@{name}")
    resources:
        gpu=pipeline.gpus("rescore@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} rescore@{wildcards.name} --version 3 2>&1 | {TEE} {log}"
