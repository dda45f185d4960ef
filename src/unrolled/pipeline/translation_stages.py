"""The part of a study's graph that uses trained translators."""

from collections.abc import Iterator
from pathlib import Path

from unrolled.pipeline.stage import Stage, reading
from unrolled.settings.study import Study


def translation_stages(study: Study, raw: Path, prepared: Path, results: Path) -> Iterator[Stage]:
    variants = {name: results / "variants" / name for name in study.variants}

    for name, ensemble in study.ensembles.items():
        data, models = prepared / "tasks" / ensemble.task, [variants[v] for v in ensemble.of]
        yield Stage(
            f"run_ensemble@{name}",
            results / "ensembles" / name,
            "tasks.translation.ensemble:run_ensemble",
            {"name": name, "data_folder": data, "model_folders": models, "settings": ensemble}
            | {"metric": study.tasks[ensemble.task].metric, "compute": study.compute},
            keys=(f"ensembles.{name}", f"tasks.{ensemble.task}", "compute"),
            **reading([data, *models], among=variants.values()),
            tags={"task": ensemble.task, "system": name, "seed": "0"},
        )
    for name, rescoring in study.rescoring.items():
        task, lists = rescoring.task, rescoring.lists
        folders = {
            "data_folder": prepared / "tasks" / task,
            "lists_folder": variants[lists] if isinstance(lists, str) else raw / lists.source,
            "language_folder": results / "language_models/trained" / rescoring.language_model,
        }
        models = [variants[variant] for variant in rescoring.translators]
        others = [*variants.values(), *(raw / source for source in study.sources)]
        yield Stage(
            f"rescore@{name}",
            results / "rescoring" / name,
            "tasks.translation.rescoring:rescore",
            {"name": name, **folders, "model_folders": models, "settings": rescoring}
            | {"metric": study.tasks[task].metric, "compute": study.compute},
            keys=(f"rescoring.{name}", f"tasks.{task}", "compute"),
            **reading([*folders.values(), *models], among=others),
            tags={"task": task, "system": name, "seed": "0"},
        )
    for name, probe in study.probes.translators.items():
        named = {variant: variants[variant] for variant in probe.named()}
        yield Stage(
            f"probe_translators@{name}",
            results / "probes" / name,
            "probes.translators:probe_translators",
            {"folders": named, "settings": probe, "compute": study.compute},
            keys=(f"probes.translators.{name}", "compute"),
            **reading(named.values(), among=variants.values()),
        )
