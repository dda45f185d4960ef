"""The ensemble stage: saved translators search together, at each of several beams."""

from pathlib import Path

import torch

from unrolled.declaration import Job
from unrolled.errors import InputError
from unrolled.settings.training import Compute
from unrolled.tasks.evaluation import SCORED, Scoresheet
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.translation.model import TranslatorNetwork, n_best
from unrolled.tasks.translation.settings import Decoding, Ensemble
from unrolled.training.device import claim_device


def load_ensemble(folders: list[Path], device: torch.device) -> list[TranslatorNetwork]:
    models = [TranslatorNetwork.load(folder).to(device) for folder in folders]
    for folder, model in zip(folders, models, strict=True):
        if model.target.pieces() != models[0].target.pieces():
            remedy = "Train both on the same target text, with the same number of pieces."
            raise InputError(folder, None, f"writes other subwords than {folders[0]}. {remedy}")
        if model.settings.right_to_left != models[0].settings.right_to_left:
            problem = f"writes in the other direction than {folders[0]}"
            raise InputError(folder, None, f"{problem}. Combine them by `rescoring` instead.")
    return models


def run_ensemble(
    job: Job,
    name: str,
    data_folder: Path,
    model_folders: list[Path],
    metric: str,
    settings: Ensemble,
    compute: Compute,
) -> None:
    data, sheet = TaskData(data_folder), Scoresheet(job.output, settings.task, metric, None)
    sources = {split: [pair.source for pair in data.examples(split)] for split in SCORED}
    beams = {f"{name}-beam{beam}": beam for beam in settings.beams}
    with claim_device(compute, 0) as device:
        models = load_ensemble(model_folders, device)
        fraction = max(max(model.task.fractions) for model in models)
        for system, beam in beams.items():
            decoding = Decoding(beam=beam, length_penalty=settings.length_penalty)
            with job.timing(system):
                lists = {split: n_best(models, sources[split], decoding) for split in SCORED}
            texts = {split: [best.text for (best,) in lists[split]] for split in SCORED}
            sheet.add(data, system, texts, fraction)
    sheet.results.details["ensemble"] = {"name": name, "members": settings.of, "beams": beams}
    sheet.save()
