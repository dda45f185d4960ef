"""The report's pages: ``tables.md``, which git keeps, and ``report.html``, which stands alone.

Git may keep only lines that are marked as tracked, and the figures that they show. Any other line
may quote the user's text, and goes to ``report.html`` alone.
"""

import shutil
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from jinja2 import Environment, StrictUndefined
from markdown_it.token import Token
from markupsafe import Markup

from unrolled.reporting.advice import Advice
from unrolled.reporting.markdown import PARSER, bullets, latex_tables
from unrolled.reporting.predictions import Examples
from unrolled.reporting.tracked import only_tracked

_METHOD = (
    "Settings and weights are chosen on dev, where there is one. With several seeds or folds, a "
    "cell is their mean ± their standard deviation. "
    "Square brackets hold a 95% interval, which counts the test "
    "sample, the noise of training, and the choice among a table's systems. It takes three runs."
)
_APART = "Whatever may quote the data is only in report.html, which git ignores."


class Provenance(TypedDict):
    """Of a stage, from its record. Older records lack some of these."""

    commit: str
    finished: str | None
    seconds: float | None
    core_seconds: dict[str, float] | None
    inputs: dict[str, str]
    versions: dict[str, str]


@dataclass
class Page:
    study: str
    advice: list[Advice]
    notes: list[str]
    provenance: dict[str, Provenance]  # by stage
    drawn: Path  # holds the figures of the body, which is Markdown

    def write_tracked(self, out: Path, body: list[str]) -> None:
        lines = [f"# Results of the {self.study} study", ""]
        lines += [line for advice in self.advice for line in advice.markdown()]
        if self.advice:
            lines += ["## Method", ""]
        if commits := self._commits():
            lines += [f"Trained at commit {', '.join(commits)}.", ""]
        lines += [f"{_METHOD} Every score is in [results.csv](results.csv). {_APART}", ""]
        text = "\n".join([*lines, *bullets(self.notes), *only_tracked(body)])
        for _, name in _images(PARSER.parse(text)):
            shutil.copyfile(self.drawn / name, out / name)
        (out / "tables.md").write_text(text, encoding="utf-8")
        (out / "tables.tex").write_text(latex_tables(text), encoding="utf-8")

    def write_html(self, out: Path, body: list[str], examples: list[Examples]) -> None:
        lines = [_METHOD, "", *bullets(self.notes), *body]
        stages = self.provenance.values()
        source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
        jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        text = jinja.from_string(source).render(
            study=self.study,
            findings=self.advice,
            figures={f: _inlined(out / f"{f}.png") for f in ("pretraining", "curves")},
            tables=_html("\n".join(lines), self.drawn),
            examples=[shown for shown in examples if shown.wrong or shown.right],
            stages=self.provenance,
            commits=self._commits(),
            finished=max((stage["finished"] or "" for stage in stages), default=""),
            versions=sorted({pair for stage in stages for pair in stage["versions"].items()}),
            digests=sorted({pair for stage in stages for pair in stage["inputs"].items()}),
        )
        (out / "report.html").write_text(text, encoding="utf-8")

    def _commits(self) -> list[str]:
        commits = filter(None, (stage["commit"] for stage in self.provenance.values()))
        parts = (commit.partition("-") for commit in commits)
        return sorted({sha[:10] + dash + mark for sha, dash, mark in parts})


def _images(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    """Each with the name of its file."""
    for child in (child for token in tokens for child in token.children or ()):
        if child.type == "image":
            yield child, PARSER.normalizeLinkText(str(child.attrs["src"]))


def _html(markdown: str, folder: Path) -> Markup:
    """Figures go inside it, and headings move down a level."""
    tokens = PARSER.parse(markdown)
    for token in tokens:
        if token.type.startswith("heading"):
            token.tag = f"h{int(token.tag[1]) + 1}"
    for image, name in _images(tokens):
        image.attrs["src"] = _inlined(folder / name)
    html = PARSER.renderer.render(tokens, PARSER.options, {})
    html = html.replace("<table>", "<div class=wide><table>").replace("</table>", "</table></div>")
    return Markup(html)


def _inlined(path: Path) -> str:
    return f"data:image/png;base64,{b64encode(path.read_bytes()).decode()}" if path.exists() else ""
