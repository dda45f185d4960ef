"""Words a second of frozen transformers in each precision, side by side on one core.

    python benchmarks/teacher_speed.py eng.testa banking77/test.csv

The files are CoNLL-2003's dev set and banking77's test set. Each side reads the same text, in
processor time, once it has been loaded. The error is the root mean square difference from float32,
in deviations of each unit.
"""

import csv
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from unrolled.data.batching import map_batches
from unrolled.data.passages import filled
from unrolled.data.tokenizer import words
from unrolled.embeddings.interface import Words, load_embedding
from unrolled.embeddings.transformer.pin import examined
from unrolled.embeddings.transformer.published import look_up
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.training.device import claim_device, has_bfloat16

WORDS = 2500


def news(path: Path) -> tuple[list[list[str]], list[list[str]]]:
    """Its documents, and its sentences."""
    documents = [
        [
            [line.split()[0] for line in block.splitlines()]
            for block in text.strip().split("\n\n")[1:]
        ]
        for text in path.read_text().split("-DOCSTART-")
    ]
    whole = [[word for sentence in one for word in sentence] for one in documents if one]
    return whole, [sentence for one in documents for sentence in one]


def compare(model: str, kind: str, texts: list[list[str]], device: torch.device) -> None:
    texts = next(filled(texts, len, WORDS))
    about, exact = examined(look_up(model, None), TransformerSettings(model=model)), None
    for precision in ("float32", "bfloat16", "int8"):
        if precision == "bfloat16" and not has_bfloat16(device):
            continue
        with TemporaryDirectory() as folder:
            settings = about["settings"] | {"precision": precision}
            write_json(Path(folder, "model.json"), about | {"settings": settings})
            embedder = load_embedding(Path(folder))
        embedder.read_whole_texts()

        def read(batch: list[list[str]], embedder=embedder) -> list[torch.Tensor]:
            layers = embedder.layers(Words(batch, device))
            return [rows[: len(text)] for rows, text in zip(layers, batch, strict=True)]

        read([["Ready"]])
        started = time.process_time()
        found = torch.cat(map_batches(read, texts, list(map(len, texts)), 2048))
        rate = len(found) / (time.process_time() - started)
        exact = found if exact is None else exact
        error = ((found - exact) / exact.std(0).clamp(min=1e-3)).square().mean().sqrt()
        print(f"{model}, {kind}, {precision}: {rate:,.0f} words a second, error {error:.3f}")


if __name__ == "__main__":
    documents, sentences = news(Path(sys.argv[1]))
    with Path(sys.argv[2]).open(encoding="utf-8") as file:
        queries = [words(row["text"]) for row in csv.DictReader(file)][::11]
    with claim_device(Compute(device="cpu", threads=1), 0) as cpu:
        compare("FacebookAI/roberta-base", "documents", documents, cpu)
        compare("FacebookAI/roberta-base", "sentences", sentences, cpu)
        compare("sentence-transformers/all-mpnet-base-v2", "queries", queries, cpu)
        compare("sentence-transformers/all-MiniLM-L6-v2", "queries", queries, cpu)
