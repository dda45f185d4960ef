"""Coreference by span ranking (Lee et al. 2017): score spans, prune them, link each backwards.

Spans are also taught directly whether they are mentions, so that a mention can stand alone.
Memory grows with the window, and beyond it only by one vector for each mention.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.batching import map_batches
from unrolled.nn.attention import span_mean
from unrolled.tasks.coreference.spec import Cluster, CoreferenceModel, Document
from unrolled.tasks.word_network import WordNetwork, recurrent

_ENCODED, _LINKED = 1024, 256  # words, and mentions, at a time
_DOUBTFUL = -2  # training also ranks the spans that score between this and zero
_FEWEST = 20  # spans that pruning allows, since a short text can be mostly mentions
_BUCKETS = 16  # of distance


class Mentions(NamedTuple):
    spans: Tensor  # (mentions, 2), in the order of the text
    scores: Tensor
    vectors: Tensor


class SpanRanker(WordNetwork[Document, list[Cluster]]):
    settings: CoreferenceModel

    def build(self) -> None:
        model, hidden = self.settings, self.settings.hidden
        self.stack = recurrent(model, self.width)
        self.edges = nn.Linear(2 * hidden, 2 * hidden)
        self.widths = nn.Embedding(model.max_width, hidden)
        self.mention = nn.Linear(hidden, 1)
        self.head = nn.Linear(2 * hidden, 1, bias=False)
        self.describe = nn.Linear(6 * hidden, hidden)
        self.sides = nn.Linear(hidden, 2 * hidden)
        self.product = nn.Linear(hidden, hidden, bias=False)
        self.distances = nn.Embedding(_BUCKETS, hidden)
        self.cues = nn.Linear(5, hidden, bias=False)
        self.link = nn.Linear(hidden, 1)
        for table in (self.widths, self.distances):
            nn.init.normal_(table.weight, std=0.1)
        nn.init.constant_(self.mention.bias, -4)  # few spans are mentions

    def length(self, example: Document) -> int:
        return sum(map(len, example.sentences))

    def pieces(self, example: Document) -> list[Document]:
        return [window for _, window in _windows(example, self.settings.window)]

    def loss(self, batch: list[Document]) -> Tensor:
        """For each gold mention: that of finding it, and that of linking it rightly."""
        total, count = torch.zeros((), device=self.device), 0
        for window in (window for document in batch for window in self.pieces(document)):
            entity = {span: n for n, cluster in enumerate(window.clusters) for span in cluster}
            mentions, finding = self._mentions(window, list(entity))
            found = [entity.get(tuple(span), -1) for span in mentions.spans.tolist()]
            entities = mentions.spans.new_tensor(found)
            for rows, earlier, scores in self._links(window, mentions):
                right = (entities[earlier] == entities[rows, None]) & (entities[rows, None] >= 0)
                right &= scores[:, 1:].isfinite()
                right = torch.cat([~right.any(1, keepdim=True), right], 1)
                total -= scores.log_softmax(1).masked_fill(~right, -torch.inf).logsumexp(1).sum()
            total, count = total + finding, count + len(entity)
        return total / max(count, 1)

    def predict_batch(self, batch: list[Document], quick: bool) -> list[list[Cluster]]:
        return [self._clusters(document) if document.words else [] for document in batch]

    def _clusters(self, document: Document) -> list[Cluster]:
        parts = []
        for offset, window in _windows(document, self.settings.window):
            found, _ = self._mentions(window, None)
            parts.append(found._replace(spans=found.spans + offset))
        mentions = Mentions(*map(torch.cat, zip(*parts, strict=True)))
        first: list[int] = []  # of each mention's cluster
        for _, _, scores in self._links(document, mentions):
            for back in scores.argmax(1).tolist():
                first.append(first[-back] if back else len(first))
        clusters: dict[int, Cluster] = {}
        for entity, (start, end) in zip(first, mentions.spans.tolist(), strict=True):
            clusters.setdefault(entity, []).append((start, end))
        return list(clusters.values())

    def _encode(self, sentences: list[list[str]]) -> list[Tensor]:
        outputs = self.stack(*self.inputs(sentences))
        return [row[: len(words)] for row, words in zip(outputs.unbind(), sentences, strict=True)]

    def _mentions(self, window: Document, gold: Cluster | None) -> tuple[Mentions, Tensor]:
        """The spans that survive pruning, with any ``gold`` ones, and the loss of finding those."""
        lengths = list(map(len, window.sentences))
        x = self.dropout(torch.cat(map_batches(self._encode, window.sentences, lengths, _ENCODED)))
        sizes, most = torch.tensor(lengths, device=x.device), self.settings.max_width
        room = sizes.cumsum(0).repeat_interleave(sizes) - torch.arange(len(x), device=x.device)
        starts, more = (torch.arange(most, device=x.device) < room[:, None]).nonzero().T
        opening, closing = self.edges(x).chunk(2, 1)
        hidden = opening.index_select(0, starts) + closing.index_select(0, starts + more)
        hidden += self.widths.weight.to(hidden).index_select(0, more)
        scores = self.mention(hidden.relu_())[:, 0].float()

        kept = torch.zeros_like(scores, dtype=torch.bool)
        count = max(_FEWEST, int(self.settings.keep * len(x)))
        kept[scores.topk(min(count, len(scores))).indices] = True
        kept &= scores > (0 if gold is None else _DOUBTFUL)
        codes = starts.new_tensor([a * most + b - a - 1 for a, b in gold or [] if b - a <= most])
        is_gold = torch.isin(starts * most + more, codes)
        loss = F.binary_cross_entropy_with_logits(scores, is_gold.float(), reduction="sum")
        kept |= is_gold
        starts, ends = starts[kept], (starts + more + 1)[kept]
        heads = span_mean(x.float(), starts, ends, self.head(x))
        vectors = self.describe(torch.cat([x[starts], x[ends - 1], heads], 1)).tanh()
        return Mentions(torch.stack([starts, ends], 1), scores[kept], vectors), loss

    def _links(self, text: Document, mentions: Mentions) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Some mentions, those before each, and the scores: for none, then for 1, 2, ... back."""
        spans, vectors = mentions.spans, self.dropout(mentions.vectors)
        back = 1 + torch.arange(min(self.settings.antecedents, len(spans)), device=self.device)
        distance = self.distances((2 * back.log2()).long().clamp(max=_BUCKETS - 1)).to(vectors)
        (own, other), keys = self.sides(vectors).chunk(2, 1), _keys(text, spans)
        for rows in torch.arange(len(spans), device=self.device).split(_LINKED):
            earlier = (rows[:, None] - back).clamp(min=0)
            nested = spans[rows, :1] < spans[earlier, 1]
            cues = torch.cat([keys[rows, None] == keys[earlier], nested[..., None]], 2)
            hidden = self.product(vectors[rows, None] * F.embedding(earlier, vectors))
            hidden = hidden + (own[rows, None] + F.embedding(earlier, other) + distance)
            scores = self.link((hidden + self.cues(cues.to(vectors))).relu())[..., 0].float()
            scores = scores + F.logsigmoid(mentions.scores)[earlier]
            yield rows, earlier, F.pad(scores.masked_fill(rows[:, None] < back, -torch.inf), (1, 0))


def _keys(text: Document, spans: Tensor) -> Tensor:
    """(mentions, 4): numbers that are equal for the same words, first word, last word, sentence."""
    words = [word.lower() for word in text.words]
    sentence = [number for number, own in enumerate(text.sentences) for _ in own]
    ids: dict[object, int] = {}
    keys = [(tuple(words[a:b]), words[a], words[b - 1], sentence[a]) for a, b in spans.tolist()]
    return spans.new_tensor([ids.setdefault(k, len(ids)) for own in keys for k in own]).view(-1, 4)


def _windows(document: Document, size: int) -> Iterator[tuple[int, Document]]:
    """Each with its first word's number. Only a sentence longer than a window is cut."""
    parts = [own[i : i + size] for own in document.sentences for i in range(0, len(own), size)]
    edges, first = [0, *accumulate(map(len, parts))], 0
    for last in range(1, len(edges)):
        if last == len(parts) or edges[last + 1] - edges[first] > size:
            start, end = edges[first], edges[last]
            inside = (
                [(a - start, b - start) for a, b in cluster if start <= a and b <= end]
                for cluster in document.clusters
            )
            yield start, Document(parts[first:last], list(filter(None, inside)))
            first = last
