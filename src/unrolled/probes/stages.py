"""The stages that look inside embeddings and translators."""

from collections.abc import Iterator

from unrolled.data.examples import Labelled
from unrolled.declaration import COPIES_GROUPED, Feature, Some, StageKind, name_and_settings
from unrolled.embeddings.word2vec.spec import Word2VecSections
from unrolled.probes.settings import Probes
from unrolled.scoring.translations import METRICS
from unrolled.settings.loading import Problem, check_name
from unrolled.tasks.kind import task_kind


class ProbeSections(Word2VecSections):
    probes: Probes = Probes()
    """Tests of what an embedding or a translator has learned. See docs/comparisons.md#probes."""


def _references(study: ProbeSections) -> Iterator[Problem]:
    by_word = [
        name for name, task in study.tasks.items() if task_kind(task.kind).example is Labelled
    ]
    valid = {"embedding": study.embeddings[1:], "task": by_word}
    valid |= {"corpus": [*study.corpora], "train": study.sources, "test": study.sources}
    valid["beside"] = [*study.word2vec, *study.pretrained]
    for section, probes in study.probes:
        for name, probe in probes.items():
            for key, value in probe:
                if key in valid:
                    yield from check_name(("probes", section, name, key), value, valid[key])


def _bad_translators(study: ProbeSections) -> Iterator[Problem]:
    varied = {name: study.varied(variant) for name, variant in study.variants.items()}
    models = {name: task.model for name, task in varied.items() if task.metric in METRICS}
    for name, probe in study.probes.translators.items():
        for variant in probe.named():
            yield from check_name(("probes", "translators", name), variant, models)
        if getattr(models.get(probe.attention or ""), "attention", None) == "none":
            problem = f"'{probe.attention}' has no attention to draw. Name another variant."
            yield ("probes", "translators", name, "attention"), problem


FEATURE = Feature(
    name="probes",
    summary="What each layer of an embedding knows, and what translators attend to.",
    sections=ProbeSections,
    references=_references,
    conflicts=_bad_translators,
    stages=[
        StageKind(
            name="probe_labels",
            summary="Train a linear classifier on each layer of an embedding.",
            function="probes.labels:probe_labels",
            version=2,
            corrected=COPIES_GROUPED,
            section="probes.labels",
            inputs={
                "data_folder": "data/prepared/{study}/tasks/{item.task}",
                "embedding_folder": "results/{study}/embeddings/{item.embedding}",
            },
            output="results/{study}/probes/{name}",
            arguments=name_and_settings,
            compute="training",
            tags=lambda at: at.tags(at.name, at.item.embedding, at.item.seed),
        ),
        StageKind(
            name="probe_senses",
            summary="Find word senses by the nearest centroid in each layer.",
            function="probes.senses:probe_senses",
            section="probes.senses",
            inputs={
                "train_folder": "data/raw/{study}/{item.train}",
                "test_folder": "data/raw/{study}/{item.test}",
                "embedding_folder": "results/{study}/embeddings/{item.embedding}",
            },
            output="results/{study}/probes/{name}",
            arguments=name_and_settings,
            compute="device",
            tags=lambda at: at.tags(at.name, at.item.embedding),
        ),
        StageKind(
            name="find_contexts",
            summary="Find a word's nearest uses in other sentences.",
            function="probes.contexts:find_contexts",
            section="probes.contexts",
            inputs={
                "corpus_folder": "data/prepared/{study}/corpora/{item.corpus}",
                "embedding_folder": "results/{study}/embeddings/{item.embedding}",
                "beside_folder": "results/{study}/embeddings/{item.beside}",
            },
            output="results/{study}/probes/{name}",
            compute="device",
        ),
        StageKind(
            name="probe_translators",
            summary="Collect sample translations, attention maps and encoder states.",
            function="probes.translators:probe_translators",
            section="probes.translators",
            inputs={"model_folders": Some("results/{study}/variants", lambda at: at.item.named())},
            output="results/{study}/probes/{name}",
            compute="device",
        ),
    ],
)
