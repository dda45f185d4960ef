"""The page that says what an export is."""

import re
from typing import Any

from unrolled.export.checking import Check
from unrolled.export.history import History


def card(
    rules: dict[str, Any], history: History, check: Check, stored: list[str], package: str | None
) -> str:
    metric, labels = rules["task"]["metric"], rules["decoder"]["labels"]
    teachers = "Not known: the folder was exported without its study's results and records."
    if history.teachers is not None:
        teachers = "; ".join(history.teachers) or "None."
    scores = [f"{s.split} {s.metric}: {s.value:.2f}" for s in history.scores if s.metric == metric]
    sections = {
        "Labels": [", ".join(labels)],
        "Scores of the original": scores or ["Not known."],
        "Against the original": summary(check, metric),
        "Data": history.data or ["Not known."],
        "What it holds of the text that it learned from": stored,
        "Teacher": [teachers],
        "It holds pieces of": history.pretrained,
    }
    lines = [
        f"# A model for {rules['kind']}, in {'int8' if rules['int8'] else 'float32'}\n",
        f"Exported by `unrolled`. Its language is {_plain(rules['language'])}.\n",
        f"    {f'python -m {package}' if package else 'unrolled predict FOLDER'} < texts.txt\n",
    ]
    for title, items in sections.items():
        if items:
            lines += [f"## {title}\n", *(f"- {_plain(item)}" for item in items), ""]
    return "\n".join(lines)


def summary(check: Check, metric: str) -> list[str]:
    texts = "dev examples" if check.scores else "made-up texts (no dev set was at hand)"
    lines = [
        f"The same answer for {check.same:,} of {check.examples:,} {texts}.",
        f"The network's scores differ by {check.error:.3%} of their spread.",
    ]
    if check.scores:
        before, after = check.scores
        lines.append(f"Dev {metric}: {after:.2f}, against {before:.2f} ({after - before:+.2f}).")
    return lines


def _plain(text: str) -> str:
    """Labels and names are the user's, and must not turn into links or HTML."""
    return re.sub(r"([\\`*<>\[\]&#~]|\b_|_\b)", r"\\\1", " ".join(text.split()))
