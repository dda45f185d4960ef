"""A commented parameter file for a user's own data, with models that suit its size."""

import json
import re
from typing import Any

from unrolled.kinds import task_kind
from unrolled.project.own_data import OwnData
from unrolled.project.scaffold import INPUTS
from unrolled.settings.base import between

_BILM_WORDS = 2_500_000  # that the biLM reads in all, if the text has fewer: a few core-minutes
_FEW = 3000  # training examples, below which one seed says little and three are cheap


def parameters(
    name: str, task: str, own: OwnData, patterns: dict[str, list[str]], options: dict[str, Any]
) -> str:
    files = {"text": own.text, "labels": own.labels}
    lines = [
        "# One study. Edit it and run `snakemake --cores all` again: only what changed is redone.",
        "# docs/parameters.md, in unrolled's repository, lists every key with its default.",
        "format: 1",
        f"name: {_yaml(name)}",
        "",
        "compute:",
        "  device: auto  # a CUDA GPU if there is one",
        "",
        "datasets: []  # public sets, by their names in data/catalog",
        "",
        "files:  # copies of yours: correct and add to them there",
        *(f"  {key}: {INPUTS.as_posix()}/{key}" for key, given in files.items() if given),
        "",
    ]
    if own.text:
        written = own.text.settings.model_dump(exclude_unset=True, exclude={"source", "train"})
        lines += _pretraining(
            own.words, len(own.distinct), {"source": "text", "train": "**/*"} | written
        )
    if own.labels:
        lines += _task(task, own, {"source": "labels"} | patterns | options)
    seeds = [1, 2, 3] if own.examples < _FEW else [1]
    lines += [
        "grid:  # every task is trained with every embedding and seed",
        f"  tasks: {_yaml([task] * bool(own.labels))}",
        f"  embeddings: {_yaml(['random', 'word2vec', 'bilm'] if own.text else ['random'])}",
        f"  seeds: {_yaml(seeds)}  # more of them narrow the report's intervals",
    ]
    return "\n".join(lines) + "\n"


def _pretraining(words: int, distinct: int, source: dict[str, Any]) -> list[str]:
    hidden = 64 if words < 200_000 else 128 if words < 10_000_000 else 256
    vectors = {
        "corpus": "plain",
        "size": 50 if words < 1_000_000 else 100,
        "min_count": 1 if words < 20_000 else 2 if words < 1_000_000 else 3,
        "epochs": between(3, 6_000_000 / words, 10),
    }
    model: dict[str, Any] = {"hidden": hidden, "layers": 2}
    # Some words must fall outside it, or the biLM never learns what to do with an unknown one.
    model["vocabulary"] = between(3, min(max(2000, words / 50), distinct / 2), 16000)
    epochs = between(1, _BILM_WORDS / words, 6)
    model |= {"tied_words": True, "dropout": 0.1 if epochs > 1 else 0}
    training: dict[str, Any] = {"epochs": epochs, "batch_tokens": between(256, words / 200, 1024)}
    training |= {"learning_rate": 0.008 if hidden < 256 else 0.004, "evaluations_per_epoch": 1}
    return [
        *(f"corpora:  # {words:,} words", f"  plain: {_yaml({'text': source})}", ""),
        *("word2vec:  # one vector a word", f"  word2vec: {_yaml(vectors)}", ""),
        "bilm:  # vectors that depend on the sentence. With time to spare, raise `hidden`.",
        *("  bilm:", "    corpus: plain", "    model:"),
        *(f"      {key}: {_yaml(value)}" for key, value in model.items()),
        "      characters: {filters: {2: 16, 3: 32, 4: 32, 5: 16}, highways: 1}",
        *(f"    training: {_yaml(training)}", ""),
    ]


def _task(name: str, own: OwnData, data: dict[str, Any]) -> list[str]:
    kind, tokens = own.labels["train"].kind, max(1, own.tokens)
    model: dict[str, Any] = {"hidden": 64 if tokens < 100_000 else 128, "dropout": 0.3}
    training: dict[str, Any] = {"epochs": between(3, 2000 / tokens**0.5, 15)}
    training |= {"batch_tokens": between(64, tokens / 15, 1024), "learning_rate": 0.006}
    suited = task_kind(kind).starting_settings(tokens)
    data = suited.get("data", {}) | data
    model |= suited.get("model", {})
    training |= suited.get("training", {})
    missing = [split for split in ("dev", "test") if split not in own.labels]
    made = f"  # {' and '.join(missing)} will be taken from train" * bool(missing)
    return [
        *("tasks:", f"  {_yaml(name)}:  # {own.examples:,} training examples", f"    kind: {kind}"),
        *(f"    data:{made}", *(f"      {key}: {_yaml(value)}" for key, value in data.items())),
        *["    metric: proportional_f1  # opinions have no sharp ends"] * (name == "opinion"),
        *(f"    model: {_yaml(model)}", f"    training: {_yaml(training)}"),
        *(
            "    fractions: [1]  # of the labels: [0.1, 0.3, 1] shows what more of them would buy",
            "",
        ),
    ]


def _yaml(value: Any) -> str:
    """On one line. Whatever is not a plain word is quoted, so no text can be taken for more."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(k)}: {_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    special = r"(?i)true|false|null|yes|no|on|off|y|n"
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w-]*", value):
        return f'"{value}"' if re.fullmatch(special, value) else value
    return json.dumps(value, ensure_ascii=False)
