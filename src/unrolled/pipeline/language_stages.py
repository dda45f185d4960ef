"""The part of a study's graph that holds language models and the gradient study."""

from collections.abc import Iterator
from pathlib import Path

from unrolled.pipeline.stage import Stage, reading
from unrolled.settings.study import Study


def language_stages(study: Study, corpora: Path, results: Path) -> Iterator[Stage]:
    trained = {name: results / "language_models/trained" / name for name in study.language_models}
    adapted = {name: results / "language_models/adapted" / name for name in study.adapted}
    models, every_corpus = trained | adapted, [corpora / name for name in study.corpora]
    compute = {"compute": study.compute}

    for name, model in study.language_models.items():
        corpus = corpora / model.corpus
        yield Stage(
            f"train_language_model@{name}",
            trained[name],
            "language.stage:train_language_model",
            {"name": name, "corpus_folder": corpus, "settings": model, **compute},
            keys=(f"language_models.{name}", "compute"),
            inputs=(corpus,),
            tags=_tags("language_model", name, model),
        )
    for name, adapting in study.adapted.items():
        corpus, folder = corpora / study.corpus_of(name), trained[adapting.model]
        folders = {"corpus_folder": corpus, "model_folder": folder}
        yield Stage(
            f"adapt@{name}",
            adapted[name],
            "language.adapt:adapt",
            {"name": name, **folders, "settings": adapting, **compute},
            keys=(f"adapted.{name}", "compute"),
            **reading(folders.values(), among=every_corpus),
            tags=_tags("language_model", name, study.language_models[adapting.model]),
        )
    for name in study.mixtures:
        rows = {row: [models[m] for m in members] for row, members in study.mixed(name).items()}
        yield Stage(
            f"mix@{name}",
            results / "mixtures" / name,
            "language.mixture:mix",
            {"rows": rows},
            keys=(f"mixtures.{name}",),
            **reading((folder for row in rows.values() for folder in row), among=models.values()),
        )
    for name, samples in study.samples.items():
        yield Stage(
            f"sample@{name}",
            results / "samples" / name,
            "language.sampling:write_samples",
            {"model_folder": trained[samples.model], "settings": samples},
            keys=(f"samples.{name}",),
            inputs=(trained[samples.model],),
        )
    for name, jacobians in study.jacobians.items():
        texts = {trained[model]: corpora / study.corpus_of(model) for model in jacobians.models}
        yield Stage(
            f"measure_jacobians@{name}",
            results / "jacobians" / name,
            "gradients.jacobians:measure_jacobians",
            {"folders": texts, "settings": jacobians},
            keys=(f"jacobians.{name}",),
            **reading([*texts, *texts.values()], among=[*trained.values(), *every_corpus]),
        )
    for name, recall in study.recall.items():
        yield Stage(
            f"train_recall@{name}",
            results / "recall" / name,
            "gradients.recall:train_recall",
            {"name": name, "settings": recall, **compute},
            keys=(f"recall.{name}", "compute"),
            tags=_tags("recall", name, recall),
        )


def _tags(task: str, system: str, settings: object) -> dict[str, str]:
    return {"task": task, "system": system, "seed": str(getattr(settings, "seed", 1))}
