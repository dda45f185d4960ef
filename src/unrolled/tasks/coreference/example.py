"""An example of coreference."""

from dataclasses import dataclass, field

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
