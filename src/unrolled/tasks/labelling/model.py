"""One label a word, as for parts of speech."""

from torch import Tensor
from torch.nn import functional as F

from unrolled.data.examples import Labelled
from unrolled.nn.padding import padded
from unrolled.runtime.decoders import WordLabels
from unrolled.settings.models import LabellerModel
from unrolled.tasks.word_network import Transduced, Transducer, WordNetwork


class LabellerNetwork(WordNetwork[Labelled, list[str]]):
    settings: LabellerModel
    transducer: Transducer

    def build(self) -> None:
        self.transducer = Transducer(self.settings, self.width, len(self.labels))

    def forward(self, batch: list[Labelled]) -> Transduced:
        return self.transducer(*self.inputs([sentence.words for sentence in batch]))

    def losses(self, scores: Tensor, batch: list[Labelled]) -> Tensor:
        """Padding, and a label of dev that train lacks, count for nothing."""
        ids = {label: index for index, label in enumerate(self.tags, 1)}
        rows = [[ids.get(label, 0) for label in example.labels] for example in batch]
        tags, _ = padded(rows, self.device)
        return F.cross_entropy(scores.mT, tags - 1, ignore_index=-1, reduction="none")

    def decoder(self) -> WordLabels:
        return WordLabels(self.labels)
