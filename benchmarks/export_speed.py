"""The teach study's exported students against spaCy and their teachers, on one core.

Speed is from raw text to spans with offsets, on the last file of Reuters-21578, where each text
is ten paragraphs. No paragraph comes twice, and each pass starts from a newly loaded model, so
every distinct word is new once. Each side has three passes and keeps its best; spaCy's have three
batch sizes. F1 is on the given words of CoNLL-2003's test set. spaCy needs its own environment,
and is trained at the first run, which takes some twenty minutes. Students that have not been
trained are left out.

    python3 -m venv ../spacy && ../spacy/bin/pip install spacy
    make STUDY=studies/teach.yaml
    python benchmarks/export_speed.py ../spacy/bin/python
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from timing import latency, seconds
from tokenizers import Tokenizer

import unrolled
from unrolled.data import tokenizer
from unrolled.data.batching import sorted_batches
from unrolled.data.readers.text import read_paragraphs
from unrolled.data.tags import WordSpan
from unrolled.export.stages import Export
from unrolled.export.write import export_model
from unrolled.scoring.results import Results
from unrolled.storage import visible_files
from unrolled.tasks.kind import metric_of
from unrolled.tasks.task_data import TaskData

RESULTS, PREPARED = Path("results/teach"), Path("data/prepared/teach/tasks")
SPACY = Path("results/.cache/spacy-ner")


class Timed:
    """An ONNX Runtime session that adds up its time."""

    def __init__(self, session: Any) -> None:
        self.session, self.seconds = session, 0.0

    def run(self, *arguments: Any) -> Any:
        started = time.process_time()
        found = self.session.run(*arguments)
        self.seconds += time.process_time() - started
        return found


def size(folder: Path) -> str:
    """Of all that a model needs, without the predictions that a study keeps beside it."""
    kept = (f for f in visible_files(folder) if f.suffix != ".jsonl" and "models" not in f.parts)
    published = (
        Results.load(folder).details.get("published_bytes", 0)
        if (folder / "metrics.json").exists()
        else 0
    )
    return f"{(published + sum(file.stat().st_size for file in kept)) / 1e6:.1f} MB"


def best_pass(folder: Path, texts: list[str]) -> float:
    return min(seconds(unrolled.load(folder).predict, texts) for _ in range(3))


def score(folder: Path, task: str, kind: str, metric: str) -> float:
    test = TaskData(PREPARED / task).examples("test")
    return metric_of(kind, test, metric).score(unrolled.load(folder)._predictor.predict(test))


def stored_score(folder: Path, metric: str) -> float:
    return next(
        s.value for s in Results.load(folder).scores if (s.split, s.metric) == ("test", metric)
    )


def tagging(scratch: Path, spacy_python: str) -> None:
    def spacy(*arguments: Any) -> Any:
        return subprocess.check_output([spacy_python, "benchmarks/spacy_ner.py", *arguments, SPACY])

    def words(texts: list[str]) -> int:
        return sum(len(tokenizer.words(text)) for text in texts)

    news = read_paragraphs(Path("data/raw/teach/reuters21578/reut2-021.sgm"), "latin-1")
    paragraphs = list(dict.fromkeys(" ".join(own.split()) for own in news))
    texts = ["\n\n".join(paragraphs[at : at + 10]) for at in range(0, len(paragraphs), 10)]
    sentences = [own[a:b] for own in paragraphs for a, b in tokenizer.sentences(own)][:1000]
    distinct = len({word for text in texts for word in tokenizer.words(text)})
    print(f"{words(texts):,} words, {distinct:,} of them distinct")
    (scratch / "texts.json").write_text(json.dumps([texts, sentences]))
    if not (SPACY / "model-best").exists():
        spacy("train", PREPARED / "ner")
    found = [[WordSpan(*s) for s in own] for own in json.loads(spacy("tag", PREPARED / "ner"))]
    f1 = metric_of("tagging", TaskData(PREPARED / "ner").examples("test"), "f1").score(found)
    theirs = json.loads(spacy("time", scratch / "texts.json"))
    rival = words(texts) / theirs["seconds"]
    print(
        f"spaCy: F1 {f1:.2f}, {size(SPACY / 'model-best')}, {rival:,.0f} words/s, "
        f"{1000 * theirs['latency']:.2f} ms a sentence"
    )

    teacher = RESULTS / "variants/all-teacher-1"
    slow = words(texts[:20]) / best_pass(teacher, texts[:20])
    print(f"teacher: F1 {stored_score(teacher, 'f1'):.2f}, {size(teacher)}, {slow:,.0f} words/s")
    students = (RESULTS / "students" / name for name in ("all-student-1", "quick-student-1"))
    for student in filter(Path.exists, students):
        for name, int8 in (("float32", False), ("int8", True)):
            export_model(student, scratch / name, Export(int8=int8), [])
        for folder in (student, scratch / "float32", scratch / "int8"):
            rate = words(texts) / best_pass(folder, texts)
            each = latency(unrolled.load(folder).predict, sentences)
            print(
                f"{folder.name}: F1 {score(folder, 'ner', 'tagging', 'f1'):.2f}, {size(folder)}, "
                f"{rate:,.0f} "
                f"words/s ({rate / rival:.1f} times spaCy, {rate / slow:.0f} times the teacher), "
                f"{1000 * each:.2f} ms a sentence ({each / theirs['latency']:.2f} of spaCy's)"
            )
        scorer = (model := unrolled.load(scratch / "int8"))._predictor.scorer
        graphs = scorer.words, scorer.sentences = Timed(scorer.words), Timed(scorer.sentences)
        whole = seconds(model.predict, texts)
        print(f"outside the network: {1 - sum(graph.seconds for graph in graphs) / whole:.0%}")


def published_minilm(texts: list[str], file: str) -> float:
    """Seconds from texts to pooled vectors. The teacher's head is left out, in its favour."""
    options, name = onnxruntime.SessionOptions(), "Xenova/all-MiniLM-L6-v2"
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(name, f"onnx/{file}"), options)
    pieces = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    pieces.no_padding()

    def vectors(tokens: int) -> None:
        ids = [pieces.encode(text).ids for text in texts]
        for batch in sorted_batches(list(map(len, ids)), tokens):
            rows = np.array([ids[i] + [0] * (len(ids[batch[-1]]) - len(ids[i])) for i in batch])
            given = {"input_ids": rows, "attention_mask": np.sign(rows), "token_type_ids": 0 * rows}
            (session.run(None, given)[0] * np.sign(rows)[..., None]).sum(1)

    return min(seconds(vectors, tokens) for tokens in (128, 512, 2048))


def classifying(scratch: Path) -> None:
    texts = [one.text for one in TaskData(PREPARED / "intents").examples("test")]
    export_model(RESULTS / "students/intents-student-1", scratch / "intents", Export(int8=True), [])
    ours = best_pass(scratch / "intents", texts)
    accuracy = score(scratch / "intents", "intents", "classification", "accuracy")
    print(f"banking77 student, int8: accuracy {accuracy:.2f}, {len(texts) / ours:,.0f} texts/s")
    print(f"its teacher: {stored_score(RESULTS / 'variants/intents-teacher-1', 'accuracy'):.2f}")
    for file in ("model.onnx", "model_quantized.onnx"):
        theirs = published_minilm(texts, file)
        print(f"MiniLM, {file}: {len(texts) / theirs:,.0f} texts/s ({theirs / ours:.1f} times)")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        tagging(Path(folder), sys.argv[1])
        if (RESULTS / "students/intents-student-1").exists():
            classifying(Path(folder))
