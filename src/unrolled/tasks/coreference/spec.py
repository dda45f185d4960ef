"""What a coreference task reads, how it is scored, and what it answers."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt

from unrolled.data import tokenizer
from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Sentence
from unrolled.data.readers.lines import read_lines
from unrolled.data.tags import WordSpan
from unrolled.errors import InputError
from unrolled.runtime.answers import QUOTE, Record, Request, quoted_words, words_in
from unrolled.settings.base import Fraction
from unrolled.settings.data import TaskSource
from unrolled.settings.models import WordNetworkModel
from unrolled.settings.tasks import Task
from unrolled.tasks.comparison import LONGEST, Line, compared_spans
from unrolled.tasks.coreference import scores
from unrolled.tasks.coreference.columns import read_documents
from unrolled.tasks.coreference.example import Cluster, Document
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import Metric
from unrolled.tasks.tagging.baseline import Memoriser


class CoreferenceData(TaskSource):
    format: Literal["auto", "conll2012"] = "auto"
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""


class CoreferenceModel(WordNetworkModel):
    max_width: PositiveInt = 25
    """The most words in a predicted mention."""
    keep: Fraction = 0.3
    """After pruning, the number of candidate mentions is at most this share of the words."""
    antecedents: PositiveInt = 150
    """A mention can link to this many of the mentions just before it."""
    window: PositiveInt = 2500
    """The most words encoded at a time. Training never links across windows; prediction does."""


class Coreference(Task):
    kind: Literal["coreference"]
    data: CoreferenceData
    metric: Literal["f1"] = "f1"
    model: CoreferenceModel = CoreferenceModel()


class ClusterMetric(Metric):
    metrics = ("f1", *scores.METRICS)
    notes = ("f1 is the mean of MUC, B³ and CEAF-e, on predicted mentions, singletons counted.",)

    def count(self, metric: str, example: Document, predicted: list[Cluster]) -> list[float]:
        counts = scores.cluster_counts(example.clusters, predicted)
        return counts if metric == "f1" else counts[4 * scores.METRICS.index(metric) :][:4]


class MentionMemoriser:
    """Finds the phrases that were mentions in training, and links those that are spelt alike."""

    system: ClassVar[str] = "memorise"

    def __init__(self, train: list[Document]) -> None:
        spans = (
            [WordSpan(a, b, "-") for cluster in one.clusters for a, b in cluster] for one in train
        )
        self.finder = Memoriser([Sentence(d.words, s) for d, s in zip(train, spans, strict=True)])

    def predict(self, documents: list[Document]) -> list[list[Cluster]]:
        found = []
        for words in (document.words for document in documents):
            clusters: dict[str, Cluster] = defaultdict(list)
            for start, end, _ in self.finder.predict([Sentence(words)])[0]:
                clusters[" ".join(words[start:end]).lower()].append((start, end))
            found.append(list(clusters.values()))
        return found


class CoreferenceKind(TaskKind):
    settings, example, network = Coreference, Document, "SpanRanker"
    metric, baseline = ClusterMetric, MentionMemoriser
    unit, tokenized = "Documents", True
    answer = {"clusters": [[QUOTE]]}

    def recognises(self, head: Head) -> bool:
        return head.conll2012

    def read(
        self, path: Path, dataset: Dataset[CoreferenceData], notes: Counter[str]
    ) -> list[Document]:
        encoding = dataset.settings.encoding
        paths = _listed(path, dataset) if path.suffix == ".ids" else [path]
        return [document for file in paths for document in read_documents(file, encoding, notes)]

    def request(self, record: dict[str, str], data: Any, name: str) -> Request:
        text = record["text"]
        sentences = tokenizer.tokenized_sentences(text, data.language)
        flat = [token for tokens in sentences for token in tokens]
        return [Document(list(map(words_in, sentences)))], lambda found: {
            "clusters": [[quoted_words(text, flat[a:b]) for a, b in own] for own in found[0][0]]
        }

    def shown(self, example: Document) -> str:
        return f"{' '.join(example.sentences[0])} … ({len(example.clusters)} clusters)"

    def compared(self, row: Record) -> list[Line]:
        """Each mention is labelled with the first of its cluster."""
        words = [word for sentence in row["sentences"] for word in sentence][:LONGEST]
        sides = (
            [
                [*one, " ".join(words[slice(*min(c))])]
                for c in side
                for one in c
                if one[1] <= LONGEST
            ]
            for side in (row["clusters"], row["predicted"])
        )
        return compared_spans(words, *sides)


def _listed(path: Path, dataset: Dataset[CoreferenceData]) -> Iterator[Path]:
    """The files that another names, as LitBank's folds do."""
    known = {file.stem: file for file in dataset.matching("**/*.conll")}
    for number, line in read_lines(path, dataset.settings.encoding):
        if (stem := Path(line.strip()).stem) in known:
            yield known[stem]
        elif stem:
            raise InputError(path, number, f"there is no {stem}.conll. Add it, or drop the line.")


KIND = CoreferenceKind()
