"""The part of a study's graph that probes embeddings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unrolled.pipeline.stage import Stage
from unrolled.settings.study import Study


def probe_stages(study: Study, raw: Path, prepared: Path, results: Path) -> Iterator[Stage]:
    embeddings = results / "embeddings"

    def stage(
        function: str, section: str, name: str, folders: dict[str, Path], **more: Any
    ) -> Stage:
        settings = getattr(study.probes, section)[name]
        folders = folders | {"embedding_folder": embeddings / settings.embedding}
        arguments = folders | {"settings": settings, "compute": study.compute}
        return Stage(
            f"{function}@{name}",
            results / "probes" / name,
            f"probes.{section}:{function}",
            arguments | {"name": name} if section != "contexts" else arguments,
            keys=(f"probes.{section}.{name}", "compute"),
            inputs=tuple(dict.fromkeys(folders.values())),
            **more,
        )

    for name, labels in study.probes.labels.items():
        tags = {"task": name, "system": labels.embedding, "seed": str(labels.seed)}
        folders = {"data_folder": prepared / "tasks" / labels.task}
        yield stage("probe_labels", "labels", name, folders, tags=tags)
    for name, senses in study.probes.senses.items():
        folders = {"train_folder": raw / senses.train, "test_folder": raw / senses.test}
        tags = {"task": name, "system": senses.embedding, "seed": "0"}
        yield stage("probe_senses", "senses", name, folders, tags=tags)
    for name, contexts in study.probes.contexts.items():
        folders = {"corpus_folder": prepared / "corpora" / contexts.corpus}
        folders["beside_folder"] = embeddings / contexts.beside
        yield stage("find_contexts", "contexts", name, folders)
