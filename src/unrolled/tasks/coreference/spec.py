"""What a coreference task reads, how it is scored, and what it answers."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from unrolled.data import tokenizer
from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan
from unrolled.runtime.predictor import QUOTE, Fields, Record, Request, quoted_words, words_in
from unrolled.settings.base import Fraction
from unrolled.settings.data import TaskSource, format_names
from unrolled.settings.models import WordNetworkModel
from unrolled.settings.tasks import Task
from unrolled.tasks.comparison import LONGEST, Line, compared_spans
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import Metric
from unrolled.tasks.tagging.spec import Memoriser

_METRICS = ("muc", "b_cubed", "ceaf_e")
Cluster = list[tuple[int, int]]  # mentions: the first word and the one after the last


@dataclass
class Document:
    """Mentions are counted in words from the start of the document."""

    sentences: list[list[str]]
    clusters: list[Cluster] = field(default_factory=list)
    document: str = ""

    def __post_init__(self) -> None:
        self.clusters = [[(start, end) for start, end in cluster] for cluster in self.clusters]

    @property
    def words(self) -> list[str]:
        return [word for sentence in self.sentences for word in sentence]

    @property
    def text(self) -> str:
        return " ".join(self.words)


class CoreferenceData(TaskSource):
    format: format_names("coreference") = "auto"  # type: ignore[valid-type]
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


def cluster_counts(gold: list[Cluster], predicted: list[Cluster]) -> list[float]:
    """MUC, B³ and CEAF-e for one document, by the definitions of Pradhan et al. (2014).

    Each has precision's numerator and denominator, and then recall's.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and only this needs it

    entity = {mention: index for index, cluster in enumerate(gold) for mention in cluster}
    shared = np.zeros((len(predicted), len(gold)))
    for row, cluster in zip(shared, predicted, strict=True):
        for column, count in Counter(entity[m] for m in cluster if m in entity).items():
            row[column] = count
    found, wanted = (np.array([len(cluster) for cluster in side]) for side in (predicted, gold))
    links = (shared - 1).clip(min=0).sum()
    likeness = 2 * shared / (found[:, None] + wanted)
    aligned = likeness[linear_sum_assignment(likeness, maximize=True)].sum()
    squares = shared**2
    muc = links, (found - 1).sum(), links, (wanted - 1).sum()
    precise, recalled = (squares.sum(1) / found).sum(), (squares.sum(0) / wanted).sum()
    b_cubed = precise, found.sum(), recalled, wanted.sum()
    ceaf_e = aligned, len(predicted), aligned, len(gold)
    return [float(count) for count in (*muc, *b_cubed, *ceaf_e)]


class ClusterMetric(Metric[Document, list[Cluster]]):
    metrics = ("f1", *_METRICS)
    notes = ("f1 is the mean of MUC, B³ and CEAF-e, on predicted mentions, singletons counted.",)

    def count(self, metric: str, example: Document, predicted: list[Cluster]) -> list[float]:
        counts = cluster_counts(example.clusters, predicted)
        return counts if metric == "f1" else counts[4 * _METRICS.index(metric) :][:4]


class MentionMemoriser:
    """Finds the phrases that were mentions in training, and links those that are spelt alike."""

    system: ClassVar[str] = "memorise"

    def __init__(self, train: list[Document]) -> None:
        def marked(document: Document) -> Sentence:
            spans = [WordSpan(a, b, "-") for cluster in document.clusters for a, b in cluster]
            return Sentence(document.words, spans)

        self.finder = Memoriser(list(map(marked, train)))

    def predict(self, documents: list[Document]) -> list[list[Cluster]]:
        found = []
        for words in (document.words for document in documents):
            clusters: dict[str, Cluster] = defaultdict(list)
            for start, end, _ in self.finder.predict([Sentence(words)])[0]:
                clusters[" ".join(words[start:end]).lower()].append((start, end))
            found.append(list(clusters.values()))
        return found


class CoreferenceKind(TaskKind[CoreferenceData, Document, list[Cluster]]):
    settings, example, network = Coreference, Document, "SpanRanker"
    metric, baseline = ClusterMetric, MentionMemoriser
    unit, tokenized = "Documents", True
    answer = {"clusters": [[QUOTE]]}

    def request(self, record: Fields, data: CoreferenceData, name: str) -> Request:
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

        def mentions(clusters: list[Cluster]) -> list[WordSpan]:
            placed = ((a, b, min(c)) for c in clusters for a, b in c if b <= LONGEST)
            return [WordSpan(a, b, " ".join(words[slice(*first)])) for a, b, first in placed]

        return compared_spans(words, mentions(row["clusters"]), mentions(row["predicted"]))


KIND = CoreferenceKind()
