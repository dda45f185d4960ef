"""The stage for a baseline that ignores word order: an MLP on the mean of a text's vectors."""

import warnings
from pathlib import Path

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from unrolled.data.batching import map_batches
from unrolled.data.dataset import SPLITS
from unrolled.declaration import Job
from unrolled.embeddings.interface import BATCH_TOKENS, Words, load_embedding
from unrolled.settings.training import Compute
from unrolled.tasks.classification.linear import best_on_dev
from unrolled.tasks.evaluation import Scoresheet
from unrolled.tasks.task_data import TaskData
from unrolled.training.device import claim_device


def score_averaged(
    job: Job, task: str, data_folder: Path, embedding_folder: Path, metric: str, compute: Compute
) -> None:
    sheet = Scoresheet(job.output, task, metric, None)
    with claim_device(compute, 0) as device, torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is a choice on dev
        embedding = load_embedding(embedding_folder)
        embedding.read_whole_texts()
        embedding.to(device).eval()

        def means(texts: list[list[str]]) -> list[list[float]]:
            rows = zip(embedding(Words(texts, device)), texts, strict=True)
            return [row[: len(words)].mean(0).tolist() for row, words in rows]

        for data in TaskData(data_folder).folds():
            examples, x = {split: data.examples(split) for split in SPLITS}, {}
            for split in filter(examples.get, SPLITS):
                texts = [text.words for text in examples[split]]
                x[split] = np.array(map_batches(means, texts, list(map(len, texts)), BATCH_TOKENS))
            models = (
                make_pipeline(StandardScaler(), MLPClassifier(alpha=a, max_iter=n, random_state=0))
                for a in (0.1, 1)
                for n in ((10, 30, 100) if examples["dev"] else (100,))
            )
            best = best_on_dev(models, x, examples["train"], examples["dev"], metric)
            found = {split: best.predict(x[split]).tolist() for split in x if split != "train"}
            sheet.add(data, f"mlp_{embedding_folder.name}", found)
    sheet.save()
