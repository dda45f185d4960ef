"""The page that says what an export is, and what it holds of its user's text."""

import re

from unrolled.data.privacy import FEWEST_TEXTS
from unrolled.embeddings.bilm.model import BiLMEmbedder
from unrolled.embeddings.word2vec.model import VectorEmbedder
from unrolled.export.checking import Check
from unrolled.export.history import History
from unrolled.export.networks import Exportable
from unrolled.runtime.predictor import Record
from unrolled.tasks.loading import TfidfScorer


def card(
    rules: Record, history: History, check: Check, stored: list[str], package: str | None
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


_RULE = (
    f"Each was in at least {FEWEST_TEXTS} different sentences or texts, outside anything that "
    "looks like a number of an account or a phone, an address, a link, a key or a password. "
    "A name that so many have is among them."
)
_WEIGHTS = (
    "The labels' names, and weights that were learned from the text. It holds no example, but "
    "its answers can still show something of what it learned from."
)


def stored_text(model: Exportable, counted: bool) -> list[str]:
    """Without ``counted``, the commonest English words were kept on trust."""
    rule = _RULE if counted else f"{_RULE} Or else it is a mark, or of a very common English word."
    if isinstance(model, TfidfScorer):
        terms, letters = (len(set(model.weighting.rows[p]) - {""}) for p in ("terms", "letters"))
        held = f"{terms:,} words and pairs of words, and {letters:,} short runs of letters"
        return [f"{held}, in the clear. {rule}", _WEIGHTS]
    words, files = set(model.vocabulary.words if model.settings.word_size else ()), []
    for part in model.embedding.modules():
        if isinstance(part, BiLMEmbedder) and part.pretrained.settings.tied_words:
            words.update(part.pretrained.vocabulary.words)
        elif isinstance(part, VectorEmbedder) and part.description["settings"]:
            words.update(part.vocabulary.words)
        elif isinstance(part, VectorEmbedder):
            kinds = {True: "word list", False: "file of vectors", None: "word list or vectors"}
            files.append(
                f"All {len(part.vocabulary.words):,} words of the "
                f"{kinds[part.description.get('word_list')]} that the study names under "
                "pretrained, in the clear. They were asked for, so none is left out, however rare."
            )
    own = [f"{len(words):,} words, in the clear. {rule}"] if words else []
    return [*own, *files, _WEIGHTS]
