"""A commented parameter file for a user's own data, with models that suit its size."""

from typing import TYPE_CHECKING, Any

from unrolled.project import sizes
from unrolled.project.own_data import OwnData
from unrolled.project.scaffold import INPUTS
from unrolled.project.yaml_text import inline, wrapped
from unrolled.runtime.exported import DECODERS
from unrolled.tasks.kind import task_kind
from unrolled.tasks.reading.loose_files import LooseFiles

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
    given = {"text": own.text, "target_text": own.target_text, "labels": own.labels}
    files = {key: (INPUTS / key).as_posix() for key, found in given.items() if found}
    lines = [
        "# One study. Edit it and run `snakemake --cores all` again: only what changed is redone.",
        "# `auto` follows the data as it grows. unrolled's docs/parameters.md lists every key.",
        "format: 1",
        f"name: {inline(name)}",
        "datasets: []  # public sets, by their names in unrolled's catalog",
        "",
        "# Copies of your files: correct and add to them there.",
        f"files: {inline(files)}",
        "",
    ]
    source = _source("text", own.text) if own.text else None
    if own.labels:
        lines += _task(task, own, {"source": "labels"} | patterns | options, bool(plan))
    if plan:
        lines += plan.sections(task, source)
    embeddings = ["random"]
    if source:
        embeddings += ["stacked"] if plan else ["word2vec", "bilm", "stacked"]
    grid = {"tasks": [task] if own.labels else [], "embeddings": embeddings}
    about = "Each fold adds one to the seed." if own.folds else "A verdict takes three seeds."
    lines += [
        f"# The task is {'also ' if plan else ''}trained on each of these embeddings. {about}"
    ]
    lines += [f"grid: {inline(grid | {'seeds': sizes.seeds(own)})}"]
    if source:
        lines += _pretraining(own, source, plan.pretraining_words if plan else None)
    if own.target_text:
        lines += _back_translation(task, own, _source("target_text", own.target_text))
    if own.labels and task_kind(own.labels["train"].kind).teachable:
        audit = {"task": task, "embedding": "encoder" if plan else embeddings[:2][-1]}
        lines += ["", "# The report lists the labels that are likeliest to be wrong."]
        lines += [f"audits: {inline({'train': audit})}"]
    if own.labels and own.labels["train"].kind in DECODERS:
        lines += ["", "# The model as ONNX. Add `wheel: my_model` for a package."]
        lines += [f"exports: {inline({task: {'int8': True}})}"]
    return "\n".join(lines) + "\n"


def _source(name: str, text: LooseFiles) -> dict[str, Any]:
    written = text.settings.model_dump(exclude_unset=True, exclude={"source", "train"})
    return {"source": name, "train": "**/*"} | written


def _back_translation(task: str, own: OwnData, source: dict[str, Any]) -> list[str]:
    raw: dict[str, Any] = {"task": task, "text": source}
    most = sizes.back_translated_words(own)
    raw |= {"words": most} if own.target_words > most else {}
    run: dict[str, Any] = {"task": task, "embedding": "random", "system": "back-translated"}
    run |= {"text": "targets", "change": {"fractions": [1]}}
    return [
        *("", f"unlabelled:  # {own.target_words:,} words in the target language"),
        *(f"  targets: {inline(raw)}", ""),
        "back_translated:  # a reverse translator makes pairs of that text",
        *(f"  back-translated-{seed}: {inline(run | {'seed': seed})}" for seed in sizes.seeds(own)),
    ]


def _pretraining(own: OwnData, source: dict[str, Any], most: float | None) -> list[str]:
    model, training = sizes.bilm(own.words, len(own.distinct), most)
    model["characters"] = {"filters": {2: 16, 3: 32, 4: 32, 5: 16}}
    return [
        "",
        f"# Pretraining on {own.words:,} words: a vector for each word, vectors that depend on",
        "# the sentence, and the two side by side. With time to spare, raise `hidden`.",
        f"corpora: {inline({'plain': {'text': source}})}",
        f"word2vec: {inline({'word2vec': sizes.word2vec(own.words, most)})}",
        "bilm:",
        *wrapped("  bilm", {"corpus": "plain", "training": training, "model": model}),
        "stacks: {stacked: {of: [bilm, word2vec]}}",
    ]


def _task(name: str, own: OwnData, data: dict[str, Any], has_teacher: bool) -> list[str]:
    kind, suited = own.labels["train"].kind, sizes.task(own)
    about = f"{own.examples:,} training examples."
    if own.folds:
        about = f"The model learns from all {own.examples:,} examples, and the folds score it."
    elif missing := [split for split in ("dev", "test") if split not in own.labels]:
        about += f" More of train are held out as {' and '.join(missing)}."
    lines = [f"# {about}", "tasks:", f"  {inline(name)}:", f"    kind: {kind}"]
    lines.append(f"    data: {inline(data | suited['data'] | data)}")
    if name == "opinion":
        lines.append("    metric: proportional_f1  # opinions have no sharp ends")
    elif own.is_imbalanced:
        lines.append("    metric: macro_f1  # the classes are imbalanced")
    lines += [f"    {part}: {inline(suited[part])}" for part in ("model", "training")]
    if not has_teacher:
        lines.append(f"    fractions: {inline(sizes.fractions(own))}  # what more labels would buy")
    return [*lines, ""]
