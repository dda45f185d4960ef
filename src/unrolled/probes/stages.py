"""The stages that look inside embeddings."""

from collections.abc import Iterator

from unrolled.declaration import COPIES_GROUPED, Feature, StageKind, name_and_settings
from unrolled.embeddings.word2vec.spec import Word2VecSections
from unrolled.probes.settings import Probes
from unrolled.settings.loading import Problem, check_name


class ProbeSections(Word2VecSections):
    probes: Probes = Probes()
    """Tests of what an embedding or a translator has learned. See docs/comparisons.md#probes."""


def _references(study: ProbeSections) -> Iterator[Problem]:
    valid = {"embedding": study.embeddings[1:], "task": study.tasks_of("labelling")}
    valid |= {"corpus": [*study.corpora], "train": study.sources, "test": study.sources}
    valid["beside"] = [*study.word2vec, *study.pretrained]
    for section, probes in study.probes:
        for name, probe in probes.items():
            for key, value in probe:
                if key in valid:
                    yield from check_name(("probes", section, name, key), value, valid[key])


FEATURE = Feature(
    name="probes",
    summary="What each layer of an embedding knows.",
    sections=ProbeSections,
    references=_references,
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
            report="reporting.analysis:contexts",
        ),
    ],
)
