"""Inside translators: samples, attention maps, and the encoder's summaries in a plane."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.figure import Figure

from unrolled.reporting.figures import colours_of, embedded, grid, principal_plane
from unrolled.reporting.markdown import bullets, escape, pipe_table
from unrolled.reporting.tracked import tracked
from unrolled.storage import read_json

if TYPE_CHECKING:  # the report needs no torch
    from unrolled.probes.translators import Inspection


def translators(folders: list[Path], out: Path) -> list[str]:
    lines = []
    for folder in folders:
        probe, name = cast("Inspection", read_json(folder / "translators.json")), folder.name
        heading = [f"## Inside the translators: {name}", ""]
        lines += tracked(heading) if probe["summaries"] else heading
        if probe["translations"]:
            lines += _samples(probe)
        if probe["maps"]:
            lines += embedded(_attention(probe), out / f"attention-{name}.png", "Attention maps")
        if probe["summaries"]:
            path = out / f"summaries-{name}.png"
            lines += embedded(_summaries(probe), path, "The encoder's summaries")
            lines += tracked(bullets([_nearest(probe)]))
    return lines


def _samples(probe: "Inspection") -> list[str]:
    lines = []
    for index, sentence in enumerate(probe["sentences"]):
        rows = [[name, escape(texts[index])] for name, texts in probe["translations"].items()]
        lines += pipe_table(["source", escape(sentence)], rows, text_columns=2)
    return lines


def _attention(probe: "Inspection") -> Figure:
    figure, axes = grid(len(probe["maps"]), 2, (5, 4.6))
    for ax, one in zip(axes, probe["maps"], strict=True):
        ax.imshow(one["weights"], cmap="Blues", vmin=0, vmax=1)
        source, target = (_shown(one[side]) for side in ("source", "target"))
        ax.set_xticks(range(len(source)), source, rotation=90, size=9, parse_math=False)
        ax.set_yticks(range(len(target)), target, size=9, parse_math=False)
    figure.suptitle(f"Where {probe['attention']} attends (across) as it writes each piece (down)")
    return figure


def _shown(pieces: list[str]) -> list[str]:
    """A piece that goes on with a word gets a hyphen."""
    marked = [p[1:] if p[0] == "▁" else f"-{p}" if p[0].isalnum() else p for p in pieces[:-1]]
    return [*marked, "(end)"]


def _summaries(probe: "Inspection") -> Figure:
    """Points are numbered, because whole sentences would cover each other."""
    figure, axes = grid(len(probe["groups"]), 1, (9, 3.6))
    for ax, groups, summaries in zip(axes, probe["groups"], probe["summaries"], strict=True):
        colours = colours_of(map(str, range(len(groups))))
        members = [(colours[str(i)], text) for i, group in enumerate(groups) for text in group]
        points = principal_plane(np.array(summaries))
        for number, ((colour, text), point) in enumerate(zip(members, points, strict=True), 1):
            ax.scatter(point[0], point[1], s=24, c=colour, label=f"{number}. {text}")
            ax.annotate(str(number), point, (4, 3), textcoords="offset points", size=9)
        legend = ax.legend(
            frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5)
        )
        for label in legend.get_texts():
            label.set_parse_math(False)
        ax.margins(0.12)
        ax.set(xticks=[], yticks=[], xlabel="first component", ylabel="second component")
    figure.suptitle(f"How {probe['encoder']} sums up sentences. One colour is one meaning.")
    return figure


def _nearest(probe: "Inspection") -> str:
    """In the full space, since a plane can make any two points look close."""
    right = []
    for groups, summaries in zip(probe["groups"], probe["summaries"], strict=True):
        meaning = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        vectors = np.array(summaries)
        distances = np.linalg.norm(vectors[:, None] - vectors, axis=2)
        np.fill_diagonal(distances, np.inf)
        right += (meaning[distances.argmin(1)] == meaning).tolist()
    return f"For {sum(right)} of {len(right)} sentences, the nearest summary has the same meaning."
