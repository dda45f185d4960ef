"""A learned table of word or subword vectors."""

from torch import Tensor, nn


class LookupTable(nn.Embedding):
    """Rows are stored small and read times √width, so that Adam's fixed-size steps go far."""

    def __init__(self, rows: int, width: int, spread: float, sparse: bool = False) -> None:
        """``spread`` is the standard deviation of the vectors as they are first read."""
        super().__init__(rows, width, sparse=sparse)
        nn.init.normal_(self.weight, std=spread * width**-0.5)

    def forward(self, ids: Tensor) -> Tensor:
        return super().forward(ids) * self.embedding_dim**0.5
