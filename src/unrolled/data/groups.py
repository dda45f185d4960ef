"""Which examples belong together, so that none is scored by a model that learned from another."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from unrolled.data.examples import SUGGESTED, E, Example, group_of
from unrolled.data.same_text import key_of

Group = list[int]  # places in a list of examples
_ENOUGH = 10  # documents, for their scores to stand for a sample
_NEARLY_ALL = 0.95


def groups(
    examples: Sequence[Example], by_premise: bool = False, by_document: bool = True
) -> list[Group]:
    """Each document or named group with its copies, and other examples with theirs.

    A sentence that two documents share does not join them, since a few greetings would join all.
    The order is that of the groups' digests, so it does not depend on the files'.
    """
    texts = [" ".join(one.sentences[0]) if by_premise else one.text for one in examples]
    keys = [key_of([text]) for text in texts]
    documents = [_document(one) if by_document else "" for one in examples]
    members = defaultdict(list)
    for document, key in zip(documents, keys, strict=True):
        members[document].append(key)
    members.pop("", None)
    originals: dict[str, str] = {}  # by the key of a whole document, the first that has it
    owners: dict[str, str] = {}  # by the key of an example, likewise
    names: dict[str, str] = {}
    for document, held in sorted(members.items()):
        names[document] = originals.setdefault("".join(held), document)
        for key in held:
            owners.setdefault(key, names[document])
    owners = originals | owners
    for key, text in sorted(zip(keys, texts, strict=True)):
        owners.setdefault(key, text)
    grouped = defaultdict(list)
    for index, (document, key) in enumerate(zip(documents, keys, strict=True)):
        grouped[names[document] if document else owners[key]].append(index)
    return [grouped[name] for name in sorted(grouped, key=_digest)]


def divisible(examples: Sequence[Example], grouped: list[Group]) -> list[Group]:
    """A document that is nearly all there is has to be cut, or nothing could be held out."""
    largest = max(grouped, key=len, default=[])
    members = [examples[index] for index in largest]
    if len(members) <= _NEARLY_ALL * sum(map(len, grouped)) or any(map(group_of, members)):
        return grouped
    parts = [[largest[index] for index in part] for part in groups(members, by_document=False)]
    return [*(group for group in grouped if group is not largest), *parts]


def independent(examples: Sequence[Example], least: int = _ENOUGH) -> list[Group]:
    """The units to resample: the groups, or single texts where those are too few."""
    found = groups(examples)
    return found if len(found) >= max(least, _ENOUGH) else groups(examples, by_document=False)


def unseen(held: Iterable[E], seen: Sequence[Example]) -> list[E]:
    """Those that share no text or named group with what was seen.

    The names of documents tell nothing here, since two files may well number theirs alike.
    """
    texts, named = {key_of([one.text]) for one in seen}, set(map(group_of, seen)) - {""}
    return [one for one in held if key_of([one.text]) not in texts and group_of(one) not in named]


def _document(example: Example) -> str:
    return group_of(example) or example.document.removeprefix(SUGGESTED)


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="replace")).digest()
