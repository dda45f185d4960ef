"""Word vectors: analogies by dimension and corpus size, nearest words, and pairs in a plane."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from safetensors.numpy import load_file

from unrolled.data.vocabulary import Vocabulary
from unrolled.reporting.figures import colours_of, embedded, grid, principal_plane
from unrolled.reporting.markdown import bullets, escape, pipe_table
from unrolled.reporting.settings import Neighbours
from unrolled.scoring.results import Results
from unrolled.scoring.word_vectors import nearest_words, unit_vectors


def sizes(runs: list[Results], out: Path) -> list[str]:
    """Shown if models differ in dimensions or in text. Of two that don't, the first is shown."""
    cells: dict[tuple[str, int], dict[int, dict[str, float]]] = {}
    for run in runs:
        scores = {score.metric: score.value for score in run.scores if score.task == "analogy"}
        if "accuracy" in scores and run.details:
            row = cells.setdefault((run.details["algorithm"], run.details["size"]), {})
            row.setdefault(run.details["words"], scores)
    texts = sorted({words for row in cells.values() for words in row})
    if len(texts) < 2 and len({size for _, size in cells}) < 2:
        return []
    figure, (ax,) = grid(1, 1, (7, 3.8))
    colours, rows = colours_of(str(size) for _, size in sorted(cells)), []
    for (algorithm, size), row in sorted(cells.items()):
        style, label = "o-" if algorithm == "cbow" else "s--", f"{algorithm}, {size}"
        points = sorted((words / 1e6, scores["accuracy"]) for words, scores in row.items())
        ax.plot(*np.array(points).T, style, color=colours[str(size)], label=label)
        shown = {w: f"{f['accuracy']:.1f} ({f['coverage']:.0f}%)" for w, f in row.items()}
        rows.append([algorithm, str(size), *(shown.get(words, "") for words in texts)])
    ax.set(xlabel="training words, in millions", ylabel="analogy accuracy")
    figure.legend(frameon=False, title="dimensions", loc="outside right center")
    return [
        *("## Analogies by dimension and corpus size", ""),
        *pipe_table(["algorithm", "dimensions", *(f"{w / 1e6:.2g}M words" for w in texts)], rows),
        *bullets(["Accuracy, with the share of the questions that the vocabulary covers."]),
        *embedded(figure, out / "analogies.png", "Analogy accuracy"),
    ]


def neighbours(folders: list[Path], settings: Neighbours | None, out: Path) -> list[str]:
    if settings is None:
        return []
    folder = next(f for f in folders if f.parts[-2:] == ("embeddings", settings.embedding))
    vectors = load_file(folder / "weights.safetensors")["vectors"]
    index, unit = unit_vectors(Vocabulary.load(folder).words, vectors)
    near = {word.lower(): nearest_words(index, unit, word) for word in settings.words}
    rows = [[escape(word), escape(", ".join(words))] for word, words in near.items() if words]
    lines = [f"## Neighbours in {settings.embedding}", ""]
    lines += pipe_table(["word", "nearest by cosine"], rows, text_columns=2) if rows else []
    groups = [
        [(a.lower(), b.lower()) for a, b in pairs if a.lower() in index and b.lower() in index]
        for pairs in settings.pairs
    ]
    if groups := [pairs for pairs in groups if pairs]:
        caption = "Word pairs on their first two principal components"
        lines += embedded(_draw_pairs(groups, index, unit), out / "pairs.png", caption)
    asked = [*settings.words, *(w for pairs in settings.pairs for pair in pairs for w in pair)]
    unknown = [word for word in dict.fromkeys(asked) if word.lower() not in index]
    return lines + bullets([f"Not in the vocabulary: {', '.join(unknown)}."] if unknown else [])


def _draw_pairs(
    groups: list[list[tuple[str, str]]], index: dict[str, int], unit: NDArray[np.float32]
) -> Figure:
    figure, axes = grid(len(groups), 3, (4.2, 4.2))
    for ax, pairs in zip(axes, groups, strict=True):
        words = [word for pair in pairs for word in pair]
        points = principal_plane(unit[[index[word] for word in words]])
        for first, second in points.reshape(-1, 2, 2):
            ax.annotate("", second, first, arrowprops={"arrowstyle": "->", "color": "#BBBBBB"})
        ax.scatter(points[:, 0], points[:, 1], s=14, c=["#0072B2", "#D55E00"] * len(pairs))
        for word, point in zip(words, points, strict=True):
            ax.annotate(word, point, (3, 3), textcoords="offset points", size=9, parse_math=False)
        ax.margins(0.15)
        ax.set(xticks=[], yticks=[], xlabel="first component", ylabel="second component")
    return figure
