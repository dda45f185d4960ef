"""A table of pieces, as a task reads it."""

from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from unrolled.data.vocabulary import WordPieces
from unrolled.embeddings.interface import Embedder, Words
from unrolled.embeddings.transformer.spec import public_name
from unrolled.errors import InputError
from unrolled.saved.folders import read_description, read_weights, save_model

STEPS = 24  # of the stored integers, to a row's root mean square


class PieceEmbedder(Embedder):
    """A word is its first piece plus the mean of all of them."""

    def __init__(self, folder: Path, unfreeze: bool) -> None:
        super().__init__()
        self.description, path = read_description(folder), folder / "tokenizer.json"
        self.description["model"] = public_name(self.description["model"])  # older ones hold paths
        try:
            self.rules = path.read_bytes()
            tokenizer, any_case = Tokenizer.from_buffer(self.rules), "any_case" in self.description
            self.pieces = WordPieces(tokenizer, self.description["unknown"], any_case)
        except (OSError, ValueError) as error:
            raise InputError(path, None, f"cannot be read ({error}). Restore it.") from error
        vectors = read_weights(folder)["vectors"]
        self.width, self.whole = vectors.shape[1], vectors.dtype == torch.int8 and not unfreeze
        self.pretrained = nn.Embedding.from_pretrained(vectors / STEPS, not unfreeze, sparse=True)

    def forward(self, words: Words) -> Tensor:
        split = [self.pieces.of(word) for word in words.distinct]
        counts = torch.tensor(list(map(len, split)), device=words.device)
        rows = self.pretrained(counts.new_tensor([piece for ids in split for piece in ids]))
        owners = torch.repeat_interleave(counts)
        sums = rows.new_zeros(len(split), self.width).index_add(0, owners, rows)
        vectors = rows[counts.cumsum(0) - counts] + sums / counts[:, None]
        return words.spread(nn.functional.layer_norm(vectors, [self.width]))

    def save(self, folder: Path) -> None:
        vectors = self.pretrained.weight * STEPS
        stored = vectors.round().to(torch.int8) if self.whole else vectors
        save_model(folder, self.description, {"vectors": stored})
        (folder / "tokenizer.json").write_bytes(self.rules)
