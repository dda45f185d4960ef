"""Checks on the sections that use trained translators."""

from collections.abc import Iterator

from unrolled.settings.loading import Problem, Where, check_name
from unrolled.settings.study import Study
from unrolled.settings.tasks import Translation


def bad_translation(study: Study) -> Iterator[Problem]:
    tasks = [name for name, task in study.tasks.items() if task.kind == "translation"]
    varied = {name: study.varied(variant) for name, variant in study.variants.items()}
    models = {name: task for name, task in varied.items() if isinstance(task, Translation)}

    def members(where: Where, task: str, names: list[str]) -> Iterator[Problem]:
        yield from check_name((*where[:2], "task"), task, tasks)
        for name in names:
            yield from check_name(where, name, models)
            if name in models and models[name].refit:
                yield where, f"'{name}' is refitted on dev, where it would be scored. Drop `refit`."

    for name, ensemble in study.ensembles.items():
        yield from members(("ensembles", name, "of"), ensemble.task, ensemble.of)
        if {f"{name}-beam{beam}" for beam in ensemble.beams} & set(study.systems(ensemble.task)):
            yield ("ensembles", name), "a variant has the name of one of its rows. Rename one."
    for name, rescoring in study.rescoring.items():
        where, task = ("rescoring", name), rescoring.task
        yield from members((*where, "translators"), task, rescoring.translators)
        if isinstance(rescoring.lists, str):
            yield from members((*where, "lists"), task, [rescoring.lists])
        else:
            yield from check_name(
                (*where, "lists", "source"), rescoring.lists.source, study.sources
            )
        known = study.language_models
        yield from check_name((*where, "language_model"), rescoring.language_model, known)
    for name, probe in study.probes.translators.items():
        for variant in probe.named():
            yield from check_name(("probes", "translators", name), variant, models)
        if (model := models.get(probe.attention or "")) and model.model.attention == "none":
            problem = f"'{probe.attention}' has no attention to draw. Name another variant."
            yield ("probes", "translators", name, "attention"), problem
    ladders = {task: [*steps, *steps.values()] for task, steps in study.report.ladders.items()}
    for key, named in (("ladders", ladders), ("lengths", study.report.lengths)):
        for task, systems in named.items():
            yield from check_name(("report", key), task, tasks)
            for system in dict.fromkeys(systems):
                yield from check_name(("report", key, task), system, study.systems(task))
