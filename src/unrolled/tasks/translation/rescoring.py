"""The stages that combine saved translators: searching together, or ranking n-best lists anew."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from unrolled.data.dataset import open_dataset
from unrolled.data.readers.lines import read_lines
from unrolled.declaration import Job
from unrolled.errors import InputError
from unrolled.language.interface import AnyLanguageModel, load_language_model
from unrolled.language.symbols import UNKNOWN
from unrolled.scoring.translations import TranslationScorer, bleu_tokenizer
from unrolled.scoring.tuning import Array, choose, filled, oracle, tune_weights
from unrolled.settings.data import Source
from unrolled.settings.training import Compute
from unrolled.tasks.evaluation import SCORED, Scoresheet
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.translation.model import TranslatorNetwork, n_best
from unrolled.tasks.translation.parallel import Pair
from unrolled.tasks.translation.sentences import Candidate
from unrolled.tasks.translation.settings import Decoding, Ensemble, Rescoring
from unrolled.training.device import claim_device

_ENTITIES = {"&amp;": "&", "&#124;": "|", "&lt;": "<", "&gt;": ">", "&apos;": "'", "&quot;": '"'}
_ENTITIES |= {"&#91;": "[", "&#93;": "]"}
_ENTITY = re.compile("|".join(_ENTITIES))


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


def read_nbest(path: Path, sentences: int, encoding: str = "utf-8") -> list[list[Candidate]]:
    """Each sentence's candidates in the file's order. Fields after the score are ignored."""
    lists: list[list[Candidate]] = [[] for _ in range(sentences)]
    numbering = f"Number the {sentences:,} prepared sentences from 0, and give each a candidate."
    for number, line in read_lines(path, encoding):
        if not line.strip():
            continue
        try:
            sentence, text, _, total, *_ = line.split("|||")
            index, score = int(sentence), float(total)
        except ValueError:
            problem = "is not a candidate. Write it as `SENTENCE ||| TEXT ||| FEATURES ||| SCORE`."
            raise InputError(path, number, problem) from None
        if not math.isfinite(score):
            raise InputError(path, number, f"has the score {score}. Give it a finite one.")
        if not 0 <= index < sentences:
            raise InputError(path, number, f"is for sentence {index}. {numbering}")
        plain = _ENTITY.sub(lambda match: _ENTITIES[match[0]], " ".join(text.split()))
        lists[index].append(Candidate(plain, score))
    if [] in lists:
        raise InputError(path, None, f"has nothing for sentence {lists.index([])}. {numbering}")
    return lists


def nbest_lines(index: int, candidates: list[Candidate]) -> Iterator[str]:
    for text, score in candidates:
        escaped = text.replace("&", "&amp;").replace("|", "&#124;")
        yield f"{index} ||| {escaped} ||| model= {score:.6g} ||| {score:.6g}"


Lists = list[list[Candidate]]


def rescore(
    job: Job,
    name: str,
    data_folder: Path,
    lister_folder: Path | None,
    lists_folder: Path | None,
    model_folders: list[Path],
    language_folder: Path,
    metric: str,
    settings: Rescoring,
    compute: Compute,
) -> None:
    """Test references are read by the oracle and the scorer, and by nothing that chooses.

    The lists come from the model in ``lister_folder``, or else from files in ``lists_folder``.
    """
    (lists_folder,) = filter(None, (lister_folder, lists_folder))
    data, sheet = TaskData(data_folder), Scoresheet(job.output, settings.task, metric, None)
    pairs = {split: data.examples(split) for split in SCORED}
    with claim_device(compute, 0) as device:
        lists = {s: _lists(lists_folder, s, pairs[s], settings, device) for s in SCORED}
        translators = [TranslatorNetwork.load(folder).to(device) for folder in model_folders]
        language = load_language_model(language_folder)
        features = {s: _features(pairs[s], lists[s], translators, language) for s in SCORED}
    counts = {split: _counts(pairs[split], lists[split], metric) for split in SCORED}
    names = ["the list's score", "words", *settings.translators]
    names += [settings.language_model, f"words unknown to {settings.language_model}"]
    every = list(range(len(names)))
    rows = {"lm": every[:2] + every[-2:], "translators": every[:-2], "both": every}

    def add(row: str, choices: dict[str, Any]) -> None:
        texts = {s: [c[i].text for c, i in zip(lists[s], choices[s], strict=True)] for s in SCORED}
        sheet.add(data, f"{name}-{row}", texts)

    add("first", {split: [0] * len(lists[split]) for split in SCORED})
    for row, used in rows.items():
        weights = tune_weights(features["dev"][..., used], counts["dev"], metric)
        add(row, {split: choose(features[split][..., used], weights) for split in SCORED})
    add("oracle", {split: oracle(counts[split], metric) for split in SCORED})
    for split in SCORED:
        lines = (line for entry in enumerate(lists[split]) for line in nbest_lines(*entry))
        (job.output / f"{split}.nbest").write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
    sheet.results.details["rescoring"] = {
        "name": name,
        "lists": lists_folder.name,
        "candidates": float(np.mean([len(candidates) for candidates in lists["test"]])),
        "weights": list(zip(names, weights.tolist(), strict=True)),
    }
    sheet.save()


def _lists(
    folder: Path, split: str, pairs: list[Pair], settings: Rescoring, device: torch.device
) -> Lists:
    if isinstance(files := settings.lists, str):
        model = TranslatorNetwork.load(folder).to(device)
        decoding = model.decoding.model_copy(update={"beam": settings.beam})
        return n_best([model], [pair.source for pair in pairs], decoding, settings.beam)
    with open_dataset(folder, Source(source=files.source, train=[])) as dataset:
        path, *others = dataset.matching(getattr(files, split))
        if others:
            raise InputError(others[0], None, f"also matches `{split}`. Name one file.")
        return read_nbest(path, len(pairs), files.encoding)


def _features(
    pairs: list[Pair],
    lists: Lists,
    translators: list[TranslatorNetwork],
    language: AnyLanguageModel,
) -> Array:
    flat = [Pair(p.source, c.text) for p, ranked in zip(pairs, lists, strict=True) for c in ranked]
    streams = [language.symbols.encode(pair.target + "\n") for pair in flat]
    columns = [
        [candidate.score for candidates in lists for candidate in candidates],
        [len(pair.target.split()) for pair in flat],
        *(model.log_probabilities(flat) for model in translators),
        [float(language.score(stream).sum()) for stream in streams],
        [int((stream == UNKNOWN).sum()) for stream in streams],
    ]
    return _by_sentence(np.array(columns).T.tolist(), lists)


def _counts(pairs: list[Pair], lists: Lists, metric: str) -> Array:
    references = [pair.target for pair, ranked in zip(pairs, lists, strict=True) for _ in ranked]
    texts = [candidate.text for candidates in lists for candidate in candidates]
    scorer = TranslationScorer(references, bleu_tokenizer([pair.target for pair in pairs]))
    return _by_sentence(scorer.counts(metric, texts), lists)


def _by_sentence(rows: list[list[float]], lists: Lists) -> Array:
    waiting = iter(rows)
    return filled([[next(waiting) for _ in candidates] for candidates in lists])
