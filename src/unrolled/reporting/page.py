"""The report as one HTML file that needs no other."""

from base64 import b64encode
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined
from markdown_it.token import Token
from markupsafe import Markup

from unrolled.reporting.examples import Examples
from unrolled.reporting.markdown import METHOD, PARSER, bullets, cell, short_commit
from unrolled.reporting.summary import Table
from unrolled.reporting.verdicts import outcome, verdict

_ANSWERS = {
    "is a real gain": "Pretraining pays",
    "could be chance": "No sure gain from pretraining",
    "is a real loss": "Pretraining does harm",
}


class Finding(NamedTuple):
    title: str
    answer: str
    scores: str
    sentence: str


def write_page(
    out: Path,
    study: str,
    tables: list[Table],
    sections: list[list[str]],
    notes: list[str],
    examples: list[Examples],
    provenance: dict[str, dict[str, Any]],
) -> None:
    """The sections are Markdown, and their figures are already in ``out``."""
    lines = [METHOD, "", *bullets(notes), *(line for section in sections for line in section)]
    for samples in sorted(out.glob("translations-*.md")):
        lines += ["#" + samples.read_text(encoding="utf-8")]
    stages = provenance.values()
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(
        source
    )
    text = page.render(
        study=study,
        findings=[_finding(table) for table in tables if table.trained],
        figures={f: _inlined(out / f"{f}.png") for f in ("pretraining", "curves")},
        tables=_html("\n".join(lines), out),
        examples=[own for own in examples if own.wrong or own.right],
        stages=provenance,
        commits=sorted({short_commit(stage["commit"]) for stage in stages if stage["commit"]}),
        finished=max((stage["finished"] or "" for stage in stages), default=""),
        versions=sorted({pair for stage in stages for pair in stage["versions"].items()}),
        digests=sorted({pair for stage in stages for pair in stage["inputs"].items()}),
    )
    (out / "report.html").write_text(text, encoding="utf-8")


def _finding(table: Table) -> Finding:
    best, answer = table.best(table.trained), ""
    if pretrained := list(table.pretrained):
        gain = table.interval(table.best(pretrained), "random")
        answer = _ANSWERS[outcome(gain)] if gain else ""
    shown = dict.fromkeys(s for s in ("random", *table.pretrained, best) if s in table.trained)
    scores = ", ".join(f"{system} {cell(table, system, table.lead)}" for system in shown)
    answer = answer or f"Best on dev: {best}"
    return Finding(table.title, answer, f"Test {table.metric}: {scores}.", verdict(table))


def _html(markdown: str, folder: Path) -> Markup:
    """Figures go inside it, links to other files are left out, and headings move down a level."""
    tokens: list[Token] = []
    for token in PARSER.parse(markdown):
        if token.type.startswith("heading"):
            token.tag = f"h{int(token.tag[1]) + 1}"
        for child in token.children or ():
            if child.type == "image":
                child.attrs["src"] = _inlined(folder / str(child.attrs["src"]))
        if token.children and token.children[0].type == "link_open":
            token.children = []
        tokens.append(token)
    html = PARSER.renderer.render(tokens, PARSER.options, {})
    return Markup(
        html.replace("<table>", "<div class=wide><table>").replace("</table>", "</table></div>")
    )


def _inlined(path: Path) -> str:
    return f"data:image/png;base64,{b64encode(path.read_bytes()).decode()}" if path.exists() else ""
