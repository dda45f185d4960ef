# What each layer of an embedding knows, and what translators attend to.
# Written by `make generate` from the stages' declarations. Do not edit it.


rule _probe_labels:
    """Train a linear classifier on each layer of an embedding.

    Runs unrolled.probes.labels:probe_labels.
    """
    input:
        data=lambda w: ancient(f"data/prepared/{NAME}/tasks/{study.probes.labels[w.name].task}"),
        embedding=lambda w: ancient(
            f"results/{NAME}/embeddings/{study.probes.labels[w.name].embedding}"
        ),
        stale=pipeline.stale("probe_labels@{name}"),
    output:
        result=update(directory(f"results/{NAME}/probes/{{name}}")),
        record=update(f"records/{NAME}/probe_labels@{{name}}.json"),
    log:
        f"logs/{NAME}/probe_labels@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.probes.labels),
    threads: pipeline.threads("probe_labels@{name}")
    resources:
        gpu=pipeline.gpus("probe_labels@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} probe_labels@{wildcards.name} --version 2 2>&1 | {TEE} {log}"


rule _probe_senses:
    """Find word senses by the nearest centroid in each layer.

    Runs unrolled.probes.senses:probe_senses.
    """
    input:
        train=lambda w: ancient(f"data/raw/{NAME}/{study.probes.senses[w.name].train}"),
        test=lambda w: ancient(f"data/raw/{NAME}/{study.probes.senses[w.name].test}"),
        embedding=lambda w: ancient(
            f"results/{NAME}/embeddings/{study.probes.senses[w.name].embedding}"
        ),
        stale=pipeline.stale("probe_senses@{name}"),
    output:
        result=update(directory(f"results/{NAME}/probes/{{name}}")),
        record=update(f"records/{NAME}/probe_senses@{{name}}.json"),
    log:
        f"logs/{NAME}/probe_senses@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.probes.senses),
    threads: pipeline.threads("probe_senses@{name}")
    resources:
        gpu=pipeline.gpus("probe_senses@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} probe_senses@{wildcards.name} --version 1 2>&1 | {TEE} {log}"


rule _find_contexts:
    """Find a word's nearest uses in other sentences.

    Runs unrolled.probes.senses:find_contexts.
    """
    input:
        corpus=lambda w: ancient(
            f"data/prepared/{NAME}/corpora/{study.probes.contexts[w.name].corpus}"
        ),
        embedding=lambda w: ancient(
            f"results/{NAME}/embeddings/{study.probes.contexts[w.name].embedding}"
        ),
        beside=lambda w: ancient(
            f"results/{NAME}/embeddings/{study.probes.contexts[w.name].beside}"
        ),
        stale=pipeline.stale("find_contexts@{name}"),
    output:
        result=update(directory(f"results/{NAME}/probes/{{name}}")),
        record=update(f"records/{NAME}/find_contexts@{{name}}.json"),
    log:
        f"logs/{NAME}/find_contexts@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.probes.contexts),
    threads: pipeline.threads("find_contexts@{name}")
    resources:
        gpu=pipeline.gpus("find_contexts@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} find_contexts@{wildcards.name} --version 1 2>&1 | {TEE} {log}"


rule _probe_translators:
    """Collect sample translations, attention maps and encoder states.

    Runs unrolled.probes.translators:probe_translators.
    """
    input:
        models=pipeline.inputs("probe_translators@{name}", "model_folders"),
        stale=pipeline.stale("probe_translators@{name}"),
    output:
        result=update(directory(f"results/{NAME}/probes/{{name}}")),
        record=update(f"records/{NAME}/probe_translators@{{name}}.json"),
    log:
        f"logs/{NAME}/probe_translators@{{name}}.log",
    wildcard_constraints:
        name=one_of(study.probes.translators),
    threads: pipeline.threads("probe_translators@{name}")
    resources:
        gpu=pipeline.gpus("probe_translators@{name}"),
        nodes=1,
        mem_mb=lambda wildcards, attempt: 8000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt,
    shell:
        "{STAGE} probe_translators@{wildcards.name} --version 1 2>&1 | {TEE} {log}"
