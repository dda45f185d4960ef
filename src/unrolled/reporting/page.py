"""The report as one HTML file that needs no other."""

from base64 import b64encode
from pathlib import Path
from typing import TypedDict

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from unrolled.reporting.advice import Advice
from unrolled.reporting.markdown import PARSER, bullets
from unrolled.reporting.predictions import Examples
from unrolled.reporting.tracked import METHOD


class Provenance(TypedDict):
    """Of a stage, from its record. Older records lack some of these."""

    commit: str
    finished: str | None
    seconds: float | None
    core_seconds: dict[str, float] | None
    inputs: dict[str, str]
    versions: dict[str, str]


def write_page(
    out: Path,
    drawn: Path,
    study: str,
    advice: list[Advice],
    body: list[str],
    notes: list[str],
    examples: list[Examples],
    provenance: dict[str, Provenance],
) -> None:
    """The body is Markdown, and its figures are in ``drawn``."""
    lines = [METHOD, "", *bullets(notes), *body]
    stages = provenance.values()
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    text = jinja.from_string(source).render(
        study=study,
        findings=advice,
        figures={f: _inlined(out / f"{f}.png") for f in ("pretraining", "curves")},
        tables=_html("\n".join(lines), drawn),
        examples=[shown for shown in examples if shown.wrong or shown.right],
        stages=provenance,
        commits=commits_of(provenance),
        finished=max((stage["finished"] or "" for stage in stages), default=""),
        versions=sorted({pair for stage in stages for pair in stage["versions"].items()}),
        digests=sorted({pair for stage in stages for pair in stage["inputs"].items()}),
    )
    (out / "report.html").write_text(text, encoding="utf-8")


def commits_of(provenance: dict[str, Provenance]) -> list[str]:
    parts = (stage["commit"].partition("-") for stage in provenance.values() if stage["commit"])
    return sorted({sha[:10] + dash + mark for sha, dash, mark in parts})


def _html(markdown: str, folder: Path) -> Markup:
    """Figures go inside it, and headings move down a level."""
    tokens = PARSER.parse(markdown)
    for token in tokens:
        if token.type.startswith("heading"):
            token.tag = f"h{int(token.tag[1]) + 1}"
        for child in token.children or ():
            if child.type == "image":
                name = PARSER.normalizeLinkText(str(child.attrs["src"]))
                child.attrs["src"] = _inlined(folder / name)
    html = PARSER.renderer.render(tokens, PARSER.options, {})
    return Markup(
        html.replace("<table>", "<div class=wide><table>").replace("</table>", "</table></div>")
    )


def _inlined(path: Path) -> str:
    return f"data:image/png;base64,{b64encode(path.read_bytes()).decode()}" if path.exists() else ""
