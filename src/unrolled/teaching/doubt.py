"""Picking the raw text that a first student doubts, so that the teachers' time goes there."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from unrolled.data.examples import Example
from unrolled.data.same_text import key_of
from unrolled.runtime.asking import doubts
from unrolled.settings.tasks import Task
from unrolled.tasks.model import TaskNetwork
from unrolled.tasks.sizes import Sizes
from unrolled.tasks.task_data import TaskData
from unrolled.teaching.raw_text import POOL, Document, RawText, size_of
from unrolled.teaching.student import StudentTrainer

_WORDS, _EPOCHS = 300_000, 6  # the most that the first student is trained on, in all


@dataclass
class FirstStudent(StudentTrainer):
    def doubted(self, name: str, settings: Task, words: int) -> list[Document]:
        """At most so many words, in the pool's order. Memory holds them and one chunk."""
        labelled = [self.examples["train"][index] for index in self.picked(settings)]
        auto = {"epochs": "auto", "batch_tokens": "auto"}
        model = self.fit(name, settings.changed({"training": auto}), labelled, [], False).model
        chunks = map(self.text.documents, self.text.gathered)
        held = {key_of(chain(*document)) for chunk in chunks for document in chunk}
        kept: list[tuple[float, int, Document]] = []  # a heap, with the least doubt on top
        size = 0
        for number, (doubt, document) in enumerate(_read(model, self.text, self.data)):
            is_wanted = size < words or (kept and doubt > kept[0][0])
            if is_wanted and (key := key_of(chain(*document))) not in held:
                heapq.heappush(kept, (doubt, number, document))
                held.add(key)
                size += size_of(document)
                while size > words:
                    dropped = heapq.heappop(kept)[2]
                    held.remove(key_of(chain(*dropped)))
                    size -= size_of(dropped)
        return [document for _, _, document in sorted(kept, key=lambda entry: entry[1])]

    def sizes(self, kind: str, labelled: list[Example]) -> Sizes:
        words = sum(len(one.words) for one in self.unlabelled)
        epochs = max(1, min(_EPOCHS, round(_WORDS / words)))
        return super().sizes(kind, labelled)._replace(epochs=epochs)


def _read(model: TaskNetwork, text: RawText, data: TaskData) -> Iterator[tuple[float, Document]]:
    """Each document of the pool with its doubt: the mean over its sentences, by their words."""
    pool, decoder = RawText(text.folder / POOL), model.decoder()
    for chunk in pool.gathered:
        examples = pool.examples(chunk, data)
        each = iter(doubts(decoder, examples, model.scores(examples)).tolist())
        for document in pool.documents(chunk):
            pairs = zip(document, islice(each, len(document)), strict=True)
            yield sum(len(words) * doubt for words, doubt in pairs) / size_of(document), document
