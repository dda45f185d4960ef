"""A wheel's model in a spaCy pipeline. spaCy imports this through the wheel's entry point."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans

from unrolled.commands.standalone import load
from unrolled.runtime.methods import Span, TaggerMethods


class Component:
    def __init__(self, name: str, threshold: float, teacher_share: float | None) -> None:
        self.name, self.threshold, self.model = name, threshold, load(teacher_share=teacher_share)
        self.finds_entities = "spans" in self.model.predict("")

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        stream, model = iter(docs), self.model
        while batch := list(islice(stream, batch_size)):
            texts = [doc.text for doc in batch]
            if isinstance(model, TaggerMethods):
                for doc, spans in zip(
                    batch, model.tag(texts, threshold=self.threshold), strict=True
                ):
                    self._mark(doc, spans)
            else:
                for doc, verdicts in zip(batch, model.rank(texts, len(model.labels)), strict=True):
                    doc.cats |= {verdict.label: verdict.confidence for verdict in verdicts}
            yield from batch

    def _mark(self, doc: Doc, spans: list[Span]) -> None:
        """Entities that the doc has already stay, where they overlap none of these."""
        _split_at(doc, {edge for span in spans for edge in (span.start, span.end)})
        found = [
            doc.char_span(span.start, span.end, span.label, alignment_mode="expand")
            for span in spans
        ]
        doc.spans[self.name] = found
        doc.spans[self.name].attrs["scores"] = [span.confidence for span in spans]
        if self.finds_entities:
            taken = {token.i for span in found for token in span}
            earlier = [one for one in doc.ents if taken.isdisjoint(range(one.start, one.end))]
            doc.ents = filter_spans([*found, *earlier])


def _split_at(doc: Doc, edges: set[int]) -> None:
    """spaCy's spans are whole tokens, and ours may end inside one of those."""
    with doc.retokenize() as retokenizer:
        for token in doc:
            if cuts := [at for at in range(1, len(token)) if token.idx + at in edges]:
                parts = [token.text[a:b] for a, b in pairwise([0, *cuts, len(token)])]
                head = (token, 0) if token.head == token else token.head
                retokenizer.split(token, parts, [head, *[(token, 0)] * len(cuts)])


def component(nlp: Language, name: str, threshold: float, teacher_share: float | None) -> Component:
    return Component(name, threshold, teacher_share)


_SETTINGS = {"threshold": 0.0, "teacher_share": None}
Language.factory(__name__.partition(".")[0], default_config=_SETTINGS, func=component)
