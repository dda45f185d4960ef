"""The report as one HTML file that needs no other."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from unrolled.reporting.advice import Advice
from unrolled.reporting.markdown import PARSER, bullets
from unrolled.reporting.predictions import Examples
from unrolled.reporting.tracked import METHOD, short_commit


def write_page(
    out: Path,
    drawn: Path,
    study: str,
    advice: list[Advice],
    body: list[str],
    notes: list[str],
    examples: list[Examples],
    provenance: dict[str, dict[str, Any]],
) -> None:
    """The body is Markdown, and its figures are in ``drawn``."""
    lines = [METHOD, "", *bullets(notes), *body]
    stages = provenance.values()
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(
        source
    )
    text = page.render(
        study=study,
        findings=advice,
        figures={f: _inlined(out / f"{f}.png") for f in ("pretraining", "curves")},
        tables=_html("\n".join(lines), drawn),
        examples=[own for own in examples if own.wrong or own.right],
        stages=provenance,
        commits=sorted({short_commit(stage["commit"]) for stage in stages if stage["commit"]}),
        finished=max((stage["finished"] or "" for stage in stages), default=""),
        versions=sorted({pair for stage in stages for pair in stage["versions"].items()}),
        digests=sorted({pair for stage in stages for pair in stage["inputs"].items()}),
    )
    (out / "report.html").write_text(text, encoding="utf-8")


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
