"""A text that several people labelled, or that an export has several times, is kept once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from unrolled.data.examples import E, Example, Sentence

_ANNOTATOR = ("_annotator_id", "_session_id", "annotator", "annotator_id", "annotation_id")
_ITEM = ("_input_hash", "id")
KEYS = (*_ITEM, *_ANNOTATOR)  # of a record, that say which item it is and who labelled it
_COMPARED = 50  # copies of one text


class _Copy(NamedTuple):
    source: tuple[Path, str]  # with the annotator, if the record names one
    labels: frozenset[Hashable]
    examples: Sequence[Example]


class Copies:
    """Readers note where each example came from, and a split is then settled as a whole."""

    def __init__(self) -> None:
        self._found: dict[Hashable, list[_Copy]] = defaultdict(list)

    def note(
        self,
        path: Path,
        record: Mapping[str, object],
        text: str,
        labels: Iterable[Hashable],
        examples: Sequence[Example],
    ) -> None:
        """Equal texts with classes are copies only if they have one id, or name annotators."""
        who, item = (
            next((str(record[key]) for key in keys if record.get(key) not in (None, "")), "")
            for keys in (_ANNOTATOR, _ITEM)
        )
        has_spans = any(isinstance(example, Sentence) for example in examples)
        if has_spans or who or item:
            key = text if has_spans else (item, text)
            self._found[key].append(_Copy((path, who), frozenset(labels), examples))

    def settled(self, examples: list[E], notes: Counter[str]) -> list[E]:
        """Of each text, the version that most gave, or else the first."""
        dropped, texts, disputed, shared, given = set[int](), 0, 0, 0, 0
        for copies in self._found.values():
            if len({(copy.source, copy.labels) for copy in copies}) == 1:
                continue  # one person's file may well repeat a text
            # doccano gives every annotator every text, so an empty copy may never have been seen.
            votes = [copy for copy in copies if copy.labels or copy.source[1]] or copies
            best = Counter(copy.labels for copy in votes).most_common(1)[0][0]
            kept = next(copy for copy in votes if copy.labels == best)
            dropped.update(id(one) for copy in copies if copy is not kept for one in copy.examples)
            texts, disputed = texts + 1, disputed + any(copy.labels != best for copy in copies)
            for a, b in combinations((copy.labels for copy in votes[:_COMPARED]), 2):
                shared, given = shared + 2 * len(a & b), given + len(a) + len(b)
        self._found.clear()
        agreement = f" (annotators agree on {shared / given:.0%} of the labels)" if given else ""
        notes[f"texts with several copies, kept once{agreement}"] += texts
        note = "texts whose copies disagree, given the commonest version or else the first"
        notes[note] += disputed
        return [example for example in examples if id(example) not in dropped]
