"""The settings and the stages that look inside embeddings and translators."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from unrolled.data.examples import Labelled
from unrolled.declaration import COPIES_GROUPED, Feature, Some, StageKind, name_and_settings
from unrolled.embeddings.word2vec.spec import Word2VecSections
from unrolled.scoring.translations import METRICS
from unrolled.settings.base import Name, Seed, Settings
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.training import Training
from unrolled.tasks.kind import task_kind

Paraphrases = Annotated[list[str], Field(min_length=1)]


class ProbeTraining(Training):
    epochs: PositiveFloat = 4


class LabelProbe(Settings):
    embedding: Name
    """The embedding whose layers the classifiers read."""
    task: Name
    """The task whose words and labels are used. It must be of the kind `labelling`."""
    training: ProbeTraining = ProbeTraining()
    """How each layer's classifier is trained."""
    seed: Seed = 1
    """The random seed of the classifiers' training."""


class SenseProbe(Settings):
    embedding: Name
    """The embedding in whose layers the senses are compared."""
    train: Name
    """The source that holds SemCor's tag files, as a name under `datasets` or `files`."""
    test: Name
    """The source that holds the test files `PART.data.xml` and `PART.gold.key.txt`."""
    part: Name = "ALL"
    """Which test set to score: the `PART` in those files' names."""


class Contexts(Settings):
    embedding: Name
    """The biLM whose top layer is compared."""
    beside: Name
    """Word vectors, whose nearest words are shown for comparison."""
    corpus: Name
    """The corpus whose training sentences are searched. The report quotes them."""
    queries: Annotated[dict[str, list[str]], Field(min_length=1)]
    """For each word to look up, your sentences that hold it."""
    count: PositiveInt = 3
    """How many nearest uses to show for each of your sentences."""
    search: PositiveInt = 2000
    """The most sentences to search for each word."""


class TranslatorProbe(Settings):
    variants: list[Name] = []
    """Translators, as names under `variants`. Each translates `sentences` for the report."""
    sentences: list[str] = []
    """Your own sentences in the source language."""
    attention: Name | None = None
    """A variant whose attention is drawn for the first four `sentences`."""
    encoder: Name | None = None
    """A variant whose encoder's vectors for the sentences of `groups` are drawn by PCA."""
    groups: list[Annotated[list[Paraphrases], Field(min_length=2)]] = []
    """For each panel of that figure, lists of sentences that mean the same, a colour to a list."""

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if bool(self.variants or self.attention) != bool(self.sentences):
            raise ValueError("`sentences` go with `variants` or `attention`. Give both or neither.")
        if bool(self.encoder) != bool(self.groups):
            raise ValueError("`groups` go with `encoder`. Give both or neither.")
        if not self.named():
            raise ValueError("has nothing to show. Give `variants`, `attention` or `encoder`.")
        return self

    def named(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.variants, self.attention, self.encoder])))


class Probes(Settings):
    labels: dict[Name, LabelProbe] = {}
    """Train a linear classifier of word labels, such as parts of speech, on each layer."""
    senses: dict[Name, SenseProbe] = {}
    """Tell word senses apart in each layer, by the nearest mean vector of a sense."""
    contexts: dict[Name, Contexts] = {}
    """Show the uses of a word in a corpus that are nearest to its use in your sentences."""
    translators: dict[Name, TranslatorProbe] = {}
    """Sample translations, attention maps and encoder states, for sentences of your own."""


class ProbeSections(Word2VecSections):
    probes: Probes = Probes()
    """Tests of what an embedding or a translator has learned. See docs/comparisons.md#probes."""


def _references(study: ProbeSections) -> Iterator[Problem]:
    by_word = [key for key, task in study.tasks.items() if task_kind(task.kind).example is Labelled]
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
            function="probes.senses:find_contexts",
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
