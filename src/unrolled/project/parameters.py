"""A commented parameter file for a user's own data, with models that suit its size."""

from typing import TYPE_CHECKING, Any

from unrolled.data.loose_files import LooseFiles
from unrolled.kinds import task_kind
from unrolled.project import sizes
from unrolled.project.own_data import OwnData
from unrolled.project.scaffold import INPUTS
from unrolled.project.yaml_text import inline
from unrolled.runtime.decoders import DECODERS

if TYPE_CHECKING:  # it needs torch
    from unrolled.project.teaching import Plan


def parameters(
    name: str,
    task: str,
    own: OwnData,
    patterns: dict[str, list[str]],
    options: dict[str, Any],
    plan: "Plan | None",
) -> str:
    files = {"text": own.text, "target_text": own.target_text, "labels": own.labels}
    lines = [
        "# One study. Edit it and run `snakemake --cores all` again: only what changed is redone.",
        "# docs/parameters.md, in unrolled's repository, lists every key with its default.",
        "format: 1",
        f"name: {inline(name)}",
        "",
        "datasets: []  # public sets, by their names in data/catalog",
        "",
        "files:  # copies of yours: correct and add to them there",
        *(f"  {key}: {INPUTS.as_posix()}/{key}" for key, given in files.items() if given),
        "",
    ]
    source, embeddings = None, ["random"]
    if own.text:
        source = _source("text", own.text)
        lines += _pretraining(own, source, plan.pretraining_words if plan else None)
        embeddings += ["stacked"] if plan else ["word2vec", "bilm", "stacked"]
    if own.labels:
        lines += _task(task, own, {"source": "labels"} | patterns | options, bool(plan))
    lines += [
        "grid:  # every task is trained with every embedding and seed",
        f"  tasks: {inline([task] * bool(own.labels))}",
        f"  embeddings: {inline(embeddings)}",
        f"  seeds: {inline(sizes.SEEDS)}  # a verdict takes three, and more narrow its interval",
    ]
    lines += plan.sections(task, source) if plan else []
    if own.target_text:
        lines += _back_translation(task, own, _source("target_text", own.target_text))
    if own.labels and task_kind(own.labels["train"].kind).teachable:
        audit = plan.audit() if plan else {"embedding": "word2vec" if own.text else "random"}
        lines += ["", "audits:  # the report lists the labels that are likeliest to be wrong"]
        lines += [f"  train: {inline({'task': task} | audit)}"]
    if own.labels and own.labels["train"].kind in DECODERS:
        lines += [
            "",
            "exports:  # the best model as ONNX. Add `wheel: my_model` for a package.",
            f"  {inline(task)}: {{int8: true}}",
        ]
    return "\n".join(lines) + "\n"


def _source(name: str, text: LooseFiles) -> dict[str, Any]:
    written = text.settings.model_dump(exclude_unset=True, exclude={"source", "train"})
    return {"source": name, "train": "**/*"} | written


def _back_translation(task: str, own: OwnData, source: dict[str, Any]) -> list[str]:
    raw: dict[str, Any] = {"task": task, "text": source}
    most = sizes.back_translated_words(own)
    raw |= {"words": most} if own.target_words > most else {}
    return [
        *("", f"unlabelled:  # {own.target_words:,} words in the target language"),
        *(f"  targets: {inline(raw)}", ""),
        "back_translated:  # a reverse translator makes pairs of that text",
        *("  back-translated-1: &back", f"    task: {inline(task)}", "    embedding: random"),
        *("    system: back-translated", "    text: targets", "    change: {fractions: [1]}"),
        *(f"  back-translated-{seed}: {{<<: *back, seed: {seed}}}" for seed in sizes.SEEDS[1:]),
    ]


def _pretraining(own: OwnData, source: dict[str, Any], most: float | None) -> list[str]:
    model, training = sizes.bilm(own.words, len(own.distinct), most)
    return [
        *(f"corpora:  # {own.words:,} words", f"  plain: {inline({'text': source})}", ""),
        "word2vec:  # one vector a word",
        *(f"  word2vec: {inline(sizes.word2vec(own.words, most))}", ""),
        "bilm:  # vectors that depend on the sentence. With time to spare, raise `hidden`.",
        *("  bilm:", "    corpus: plain", "    model:"),
        *(f"      {key}: {inline(value)}" for key, value in model.items()),
        "      characters: {filters: {2: 16, 3: 32, 4: 32, 5: 16}, highways: 1}",
        *(f"    training: {inline(training)}", ""),
        *("stacks:  # the two side by side", "  stacked: {of: [bilm, word2vec]}", ""),
    ]


def _task(name: str, own: OwnData, data: dict[str, Any], timed: bool) -> list[str]:
    kind, suited = own.labels["train"].kind, sizes.task(own)
    missing = [split for split in ("dev", "test") if split not in own.labels]
    made = f"  # {' and '.join(missing)} will be taken from train" * bool(missing)
    return [
        *(
            "tasks:",
            f"  {inline(name)}:  # {own.examples:,} training examples",
            f"    kind: {kind}",
        ),
        f"    data:{made}",
        *(f"      {key}: {inline(value)}" for key, value in (suited["data"] | data).items()),
        *["    metric: proportional_f1  # opinions have no sharp ends"] * (name == "opinion"),
        *(["    metric: macro_f1  # the classes are imbalanced"] if own.is_imbalanced else []),
        *(f"    {part}: {inline(suited[part])}" for part in ("model", "training")),
        f"    fractions: {inline(sizes.fractions(own, timed))}  # shows what more labels would buy",
        "",
    ]
