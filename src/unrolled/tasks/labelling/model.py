"""One label a word, as for parts of speech."""

from torch import Tensor
from torch.nn import functional as F

from unrolled.data.examples import Labelled
from unrolled.nn.padding import padded
from unrolled.runtime.decoders import WordLabels
from unrolled.tasks.transducer import Transducer


class LabellerNetwork(Transducer[Labelled, str]):
    def losses(self, scores: Tensor, batch: list[Labelled]) -> Tensor:
        """Padding, and a label of dev that train lacks, count for nothing."""
        ids = {label: index for index, label in enumerate(self.tags, 1)}
        tags, _ = padded(
            [[ids.get(x, 0) for x in example.labels] for example in batch], self.device
        )
        return F.cross_entropy(scores.mT, tags - 1, ignore_index=-1, reduction="none")

    def decode(self, scores: Tensor, lengths: Tensor) -> list[list[str]]:
        rows = zip(scores.argmax(2).tolist(), lengths.tolist(), strict=True)
        return [[self.tags[index] for index in row[:length]] for row, length in rows]

    def decoder(self) -> WordLabels:
        return WordLabels(self.labels)
