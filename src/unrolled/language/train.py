"""The language-model stage: fit or train one model, and score every dev and test token."""

from contextlib import nullcontext
from pathlib import Path

from unrolled.data.corpus import Corpus, counts_of
from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.language.kneser_ney import KneserNey
from unrolled.language.scores import ScoreRow, TokenScores, counted, save_tokens
from unrolled.language.settings import KneserNeySettings, LanguageModelSettings, NeuralSettings
from unrolled.language.symbols import UNKNOWN, Stream, Symbols
from unrolled.scoring.results import Results
from unrolled.settings.training import Compute


def train_language_model(
    job: Job, name: str, corpus_folder: Path, settings: LanguageModelSettings, compute: Compute
) -> None:
    corpus = Corpus(corpus_folder)
    symbols = Symbols.of(corpus, settings.vocabulary, settings.min_count)
    if not symbols.words:
        raise UserError(f"language_models.{name}: no word reaches `min_count`. Lower it.")
    text = {split: symbols.stream(corpus, split) for split in ("dev", "test")}
    text["train"] = symbols.stream(corpus, "train", settings.fraction, job.scratch)
    if isinstance(settings, KneserNeySettings):
        with job.timing("training"):
            model = KneserNey.fit(symbols, text["train"], settings.order)
        model.save(job.output)
        with job.timing("test"):
            tokens = {"test": model.score(text["test"])}
        tokens["dev"] = model.score(text["dev"])
        seed, results = None, Results([])
    else:
        if not (trained := _train_neural(job, symbols, text, settings, compute)):
            return
        seed, (tokens, results) = settings.seed, trained
    save_tokens(job.output, tokens)
    results.scores.extend(ScoreRow(corpus.name, name, seed, settings.fraction).scores(tokens))
    results.notes.append(counted(len(symbols), text["test"] == UNKNOWN))
    results.save(job.output)


def _train_neural(
    job: Job, symbols: Symbols, text: dict[str, Stream], settings: NeuralSettings, compute: Compute
) -> tuple[TokenScores, Results] | None:
    """None in a process that only helps."""
    import torch  # Kneser-Ney finishes sooner than torch starts

    from unrolled.language.neural import NeuralModel, RunningText, spelt
    from unrolled.training import process_group
    from unrolled.training.device import claim_device
    from unrolled.training.loop import train

    with claim_device(compute, settings.seed) as device:
        counts = torch.from_numpy(counts_of(text["train"], len(symbols)))
        model = NeuralModel(settings.model, symbols, counts).to(device)
        objective = RunningText(model, text["train"], text["dev"], settings.training, settings.seed)
        with spelt(model.softmax, symbols) if settings.model.spelling else nullcontext():
            curve = train(model, objective, settings.training, compute, job)
        if not process_group.is_main():
            return None
        model.save(job.output)
        with job.timing("test"):
            tokens = {"test": model.score(text["test"])}
        tokens["dev"] = model.score(text["dev"])
    weights = sum(weight.numel() for weight in model.parameters())
    return tokens, Results([], curve=curve, details={"parameters": weights})
