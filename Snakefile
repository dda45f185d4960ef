# Runs the study in params.yaml, or the one given by --configfile. See docs/running.md.

import sys

sys.path.insert(0, "src")  # this checkout's code, even if another's is installed

from unrolled.pipeline.rules import Rules, one_of

pipeline = Rules(workflow)
study = pipeline.study
NAME = study.name
STAGE = pipeline.command
TEE = pipeline.tee


# `make generate` writes these. Their rules start with _, which leaves plain names free as targets.
include: "workflow/rules/data.smk"
include: "workflow/rules/word2vec.smk"
include: "workflow/rules/bilm.smk"
include: "workflow/rules/transformer.smk"
include: "workflow/rules/pieces.smk"
include: "workflow/rules/stack.smk"
include: "workflow/rules/embeddings.smk"
include: "workflow/rules/tasks.smk"
include: "workflow/rules/teaching.smk"
include: "workflow/rules/annotating.smk"
include: "workflow/rules/language.smk"
include: "workflow/rules/probes.smk"
include: "workflow/rules/translation.smk"
include: "workflow/rules/gradients.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/export.smk"


rule _mark_outdated:
    input:
        pipeline.started,
    output:
        touch(pipeline.marker),
    localrule: True


rule _keep_model:
    """Publish the models that are expected to win, before anything is compared."""
    input:
        pipeline.before_publishing(),
    output:
        touch(pipeline.published),
    log:
        f"logs/{NAME}/model.log",
    priority: 4
    shell:
        "{STAGE} model 2>&1 | tee -i {log}"


TARGETS = pipeline.targets()


rule all:
    default_target: True
    input:
        TARGETS.pop("all"),


for target, files in TARGETS.items():

    rule:
        name:
            target
        input:
            files,
