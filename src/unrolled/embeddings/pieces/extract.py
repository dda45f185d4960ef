"""The stage that takes a transformer's table of pieces."""

import json
import unicodedata
from collections import Counter
from functools import cache
from pathlib import Path

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from unrolled.data.vocabulary import WordPieces
from unrolled.declaration import Job
from unrolled.embeddings.pieces.model import STEPS
from unrolled.embeddings.pieces.spec import COUNTS
from unrolled.embeddings.transformer.int8 import load_windows
from unrolled.embeddings.transformer.published import WEIGHTS, files_of
from unrolled.embeddings.transformer.spec import public_name
from unrolled.saved.folders import read_description, save_model
from unrolled.storage import read_json

_TABLES = ("embeddings.word_embeddings.weight", "embeddings.tok_embeddings.weight")

_BYTES, _WIDEST = 20_000_000, 320  # of a table whose size is `auto`
_RARE = 0.02  # of a text's letters. A script with fewer is not its own.
_PRIOR = 0.5  # the weight that all pieces share alike, for the words that the text lacks


def extract_pieces(job: Job, transformer_folder: Path, text_folders: list[Path], size: int) -> None:
    source = read_description(transformer_folder)
    model, revision = source["settings"]["model"], source["settings"]["revision"]
    files = files_of(model, revision, transformer_folder)
    pieces = load_windows(files, revision, source["settings"]["window"]).pieces
    table, counts = F.normalize(_table(files)), Counter[int]()
    for folder in text_folders:
        for word, count in read_json(folder / COUNTS)["words"].items():
            counts.update(dict.fromkeys(pieces.split(word), count))
    weights = torch.zeros(len(table))
    weights[list(counts)] = torch.tensor(list(counts.values())).float().sqrt()
    tokenizer, kept = _in_scripts(pieces, counts)
    table, weights = table[kept], weights[kept]
    weights = (1 - _PRIOR) * F.normalize(weights, 1, 0) + _PRIOR / len(kept)
    narrow = _narrowed(table, weights, size or min(_WIDEST, _BYTES // len(kept) // 16 * 16))
    vectors = (narrow * STEPS).round().clamp(-127, 127).to(torch.int8)
    description = {"kind": "pieces", "unknown": kept.index(pieces.unknown), "any_case": True}
    description |= {"licence": source["licence"], "model": public_name(model), "revision": revision}
    save_model(job.output, description, {"vectors": vectors})
    tokenizer.save(str(job.output / "tokenizer.json"), pretty=False)


def _narrowed(table: Tensor, weights: Tensor, size: int) -> Tensor:
    """Its rows in their first principal components, which the heavier ones decide most."""
    table = table - weights @ table / weights.sum()
    spread = (table.T * weights) @ table
    components = torch.linalg.eigh(spread.double())[1].flip(1)[:, :size].float()
    components *= components.gather(0, components.abs().argmax(0, keepdim=True)).sign()
    return F.rms_norm(table @ components, components.shape[1:])


def _in_scripts(pieces: WordPieces, counts: Counter[int]) -> tuple[Tokenizer, list[int]]:
    """A tokenizer with only the pieces in the scripts of a text, and their ids in the whole one.

    It splits every word of those scripts as before. Whether the text has a piece plays no part,
    so the table tells nothing of its words. Any word in ASCII can still be spelt out.
    """
    ids, letters = pieces.tokenizer.get_vocab(), Counter[str]()
    for piece, index in ids.items():
        for letter in filter(str.isalpha, piece) if counts[index] else ():
            letters[_script(letter)] += counts[index]
    scripts = {name for name, count in letters.items() if count >= _RARE * letters.total()}
    rules = json.loads(pieces.tokenizer.to_str())
    model, marks = rules["model"], {mark["content"] for mark in rules["added_tokens"]}

    def is_kept(piece: str) -> bool:
        own = list(filter(str.isalpha, piece))
        is_letter = len(own) == 1 and own[0].isascii()
        return is_letter or piece in marks or scripts.issuperset(map(_script, own))

    # Merges and pieces that stand for bytes tie the others together.
    is_separable = model["type"] in ("Unigram", "WordPiece") and not model.get("byte_fallback")
    if not (scripts and is_separable):
        return pieces.tokenizer, list(range(max(ids.values()) + 1))
    kept = sorted(
        index for piece, index in ids.items() if is_kept(piece) or index == pieces.unknown
    )
    places = {old: new for new, old in enumerate(kept)}
    if model["type"] == "Unigram":
        model["vocab"] = [entry for index, entry in enumerate(model["vocab"]) if index in places]
        model["unk_id"] = places.get(model["unk_id"])
    else:
        model["vocab"] = {
            p: places[index] for p, index in model["vocab"].items() if index in places
        }
    for mark in rules["added_tokens"]:
        mark["id"] = places[mark["id"]]
    rules["post_processor"] = None  # it has the marks' old ids, and a table reads no marks
    return Tokenizer.from_str(json.dumps(rules)), kept


@cache
def _script(letter: str) -> str:
    """Japanese mixes three in a word, and a text may have few of one."""
    first = unicodedata.name(letter, "").replace("-", " ").partition(" ")[0]
    return "CJK" if first in ("HIRAGANA", "KATAKANA", "IDEOGRAPHIC") else first


def _table(folder: Path) -> Tensor:
    """Under its usual names, it is read without the rest of the network."""
    tables = []
    for path in folder.glob(WEIGHTS):
        with safe_open(path, "pt") as weights:
            names = weights.keys()
            tables += [weights.get_tensor(name) for name in names if name.endswith(_TABLES)]
    if len(tables) == 1:
        return tables[0].float()
    from unrolled.embeddings.transformer.encoder import load_network

    return load_network(folder).get_input_embeddings().weight
