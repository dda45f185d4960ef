"""An example of classification."""

from dataclasses import dataclass, field

from unrolled.data.examples import OneSentence
from unrolled.data.tags import WordSpan


@dataclass
class Classified(OneSentence):
    """One label for a whole text, and any for phrases inside it."""

    words: list[str]
    label: str = ""
    phrases: list[WordSpan] = field(default_factory=list)
    document: str = ""

    def __post_init__(self) -> None:
        self.phrases = [WordSpan(*span) for span in self.phrases]

    @property
    def labels(self) -> list[str]:
        return [self.label]
