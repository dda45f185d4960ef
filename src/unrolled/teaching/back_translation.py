"""Back-translation (Sennrich et al. 2016): true targets, with sources that a model made up."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from torch import nn

from unrolled.data.dataset import SPLITS
from unrolled.data.examples import Example
from unrolled.data.same_text import HeldOut
from unrolled.declaration import Job
from unrolled.embeddings.interface import Embedder
from unrolled.scoring.results import Results, run_key
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.storage import link_or_copy, read_json, read_jsonl, replacing, write_json, write_jsonl
from unrolled.tasks.finetune import finetune
from unrolled.tasks.model import TaskNetwork
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.trainer import Trainer
from unrolled.tasks.translation.model import TranslatorNetwork, n_best
from unrolled.tasks.translation.parallel import Pair
from unrolled.tasks.translation.settings import Translation
from unrolled.tasks.translation.subwords import Subwords
from unrolled.teaching.raw_text import OWN, RawText
from unrolled.training.device import claim_device
from unrolled.training.gradient import Objective
from unrolled.training.progress import progress_bar

_ABOUT = "synthetic.json"


class ReverseTrainer(Trainer):
    """From the target language to the source language."""

    @cached_property
    def examples(self) -> dict[str, list[Example]]:
        return {s: [Pair(p.target, p.source) for p in self.data.examples(s)] for s in SPLITS}

    def created(self, settings: Task, embedding: Embedder, met: list[Example]) -> TranslatorNetwork:
        sides = (Subwords.load(self.data.folder / f"{side}.spm") for side in ("target", "source"))
        return TranslatorNetwork(settings, embedding, *sides)


def back_translate(
    job: Job,
    data_folder: Path,
    embedding_folder: Path,
    text_folder: Path,
    settings: Translation,
    seed: int,
    beam: int,
    compute: Compute,
) -> None:
    text, runs = RawText(text_folder), {}
    with claim_device(compute, seed) as device:
        shared = embedding_folder, compute, device, seed
        for data in TaskData(data_folder).folds():
            for fraction in sorted(set(settings.fractions)):
                run = run_key(fraction, data.about["fold"])
                trainer = ReverseTrainer(job, data, fraction, *shared)
                runs[run] = _translate_all(trainer, run, text, settings, beam)
    write_json(job.output / _ABOUT, {"runs": runs, "removed": text.about["removed"]})


def _translate_all(
    trainer: ReverseTrainer, run: str, text: RawText, settings: Translation, beam: int
) -> dict[str, object]:
    """The targets of the pairs that the fraction leaves out are raw text too."""
    job, train, picked = trainer.job, trainer.examples["train"], set(trainer.picked(settings))
    held = HeldOut(trainer.data.held_out())
    spare = [p.text for i, p in enumerate(train) if i not in picked]
    spare = [target for target in spare if target.split() not in held]
    if not (chunks := [OWN, *text.gathered] if spare else text.gathered):
        return {"pairs": 0, "chunks": []}
    labelled, dev = [train[i] for i in sorted(picked)], trainer.dev(settings.shrink_dev)
    model, curve = trainer.fit(run, trainer.suited(settings), labelled, dev, live=False)
    reverse, pairs = cast(TranslatorNetwork, model), 0
    (job.output / run).mkdir()
    with progress_bar(job.title, 0, len(chunks)) as bar:
        for chunk in chunks:
            if not (done := job.scratch / "done" / run / f"{chunk}.jsonl").exists():
                targets = spare if chunk == OWN else [" ".join(w) for (w,) in text.documents(chunk)]
                with replacing(done) as unfinished:
                    write_jsonl(unfinished, _pairs(reverse, targets, settings, beam))
            pairs += len(read_jsonl(done))
            link_or_copy(done, job.output / run / done.name)
            bar.update()
    score = max(point[f"dev_{settings.metric}"] for point in curve)
    return {"pairs": pairs, "chunks": chunks, "reverse_dev": score}


def _pairs(
    reverse: TranslatorNetwork, targets: list[str], settings: Translation, beam: int
) -> Iterator[dict[str, str]]:
    """Like the true pairs, none has an empty side or one over `max_length`."""
    longest = settings.data.max_length
    targets = [text for text in targets if len(reverse.source.encode(text)) <= longest]
    found = n_best([reverse], targets, settings.decoding.model_copy(update={"beam": beam}))
    for (source,), target in zip(found, targets, strict=True):
        if 0 < len(reverse.target.encode(source.text)) <= longest:
            yield {"source": source.text, "target": target}


def synthetic_pairs(folder: Path, run: str) -> list[Pair]:
    chunks = read_json(folder / _ABOUT)["runs"][run]["chunks"]
    return [Pair(**row) for name in chunks for row in read_jsonl(folder / run / f"{name}.jsonl")]


def finetune_back_translated(job: Job, pairs_folder: Path, gold_share: float, **run: Any) -> None:
    """``run`` is what fine-tuning takes."""
    finetune(job, **run, trainer=partial(MixingTrainer, folder=pairs_folder, gold_share=gold_share))
    about, results = read_json(pairs_folder / _ABOUT), Results.load(job.output)
    first = results.details["runs"][0]
    pairs = about["runs"][run_key(first["fraction"], first["fold"])]["pairs"]
    results.notes.append(
        f"{run['system']} also learned from about {float(f'{pairs:.2g}'):,.0f} pairs whose sources "
        "a model wrote. Sentences removed from its raw text for being in dev or test: "
        f"{about['removed']:,}."
    )
    results.save(job.output)


@dataclass
class MixingTrainer(Trainer):
    folder: Path
    gold_share: float

    @cached_property
    def unlabelled(self) -> list[Pair]:
        return synthetic_pairs(self.folder, run_key(self.fraction, self.data.about["fold"]))

    @property
    def amount(self) -> float:
        return self.fraction + len(self.unlabelled) / len(self.examples["train"])

    def objective(
        self, model: TaskNetwork, labelled: list[Example], dev: list[Example]
    ) -> tuple[nn.Module, Objective]:
        wanted = len(self.unlabelled) * self.gold_share / (1 - self.gold_share)
        repeats = max(1, round(wanted / len(labelled)))
        return super().objective(model, [*labelled * repeats, *self.unlabelled], dev)
