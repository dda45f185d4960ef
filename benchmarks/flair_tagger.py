"""Flair's half of benchmarks/tagger.py. It times the bare steps, without Flair's trainer."""

import json
import random
import sys
import time
from pathlib import Path

import flair
import torch
from flair.data import Dictionary, Sentence
from flair.embeddings import CharacterEmbeddings, StackedEmbeddings, WordEmbeddings
from flair.models import SequenceTagger
from gensim.models import KeyedVectors
from safetensors.numpy import load_file

BATCH = 32  # sentences: Flair's default


def dictionary(items: set[str], unknown: bool) -> Dictionary:
    made = Dictionary(add_unk=unknown)
    for item in sorted(items):
        made.add_item(item)
    return made


def main(folder: Path, vectors: Path, hidden: int, layers: int) -> None:
    torch.set_num_threads(1)
    flair.device = torch.device("cpu")
    rows = json.loads((folder / "text.json").read_text())
    table = load_file(vectors / "weights.safetensors")["vectors"]
    keyed = KeyedVectors(table.shape[1])
    keyed.add_vectors(json.loads((vectors / "vocabulary.json").read_text())["words"], table)
    keyed.save(str(folder / "vectors.gensim"))
    characters = dictionary({c for words, _ in rows["train"] for c in "".join(words)}, True)
    parts = [WordEmbeddings(str(folder / "vectors.gensim")), CharacterEmbeddings(characters)]
    labels = dictionary({span[2] for _, spans in rows["train"] for span in spans}, False)
    labels.span_labels = True
    tagger = SequenceTagger(
        StackedEmbeddings(parts), labels, "ner", hidden_size=hidden, rnn_layers=layers, use_crf=True
    )

    train, dev = ([Sentence(words) for words, _ in rows[split]] for split in ("train", "dev"))
    for sentence, (_, spans) in zip(train, rows["train"], strict=True):
        for start, end, label in spans:
            sentence[start:end].add_label("ner", label)
    random.Random(1).shuffle(train)
    optimizer, started = torch.optim.SGD(tagger.parameters(), lr=0.1), time.process_time()
    for start in range(0, len(train), BATCH):
        batch = train[start : start + BATCH]
        optimizer.zero_grad()
        loss, count = tagger.forward_loss(batch)
        (loss / count).backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 5)
        optimizer.step()
        for sentence in batch:
            sentence.clear_embeddings()
    seconds, started = {"train": time.process_time() - started}, time.process_time()
    tagger.eval()
    tagger.predict(dev, mini_batch_size=BATCH)
    seconds["dev"] = time.process_time() - started
    (folder / "seconds.json").write_text(json.dumps(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
