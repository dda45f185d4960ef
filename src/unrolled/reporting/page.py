"""The report as one HTML file that needs no other."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markdown_it.token import Token
from markupsafe import Markup

from unrolled.reporting.advice import Advice
from unrolled.reporting.examples import Examples
from unrolled.reporting.markdown import METHOD, PARSER, bullets, short_commit


def write_page(
    out: Path,
    study: str,
    advice: list[Advice],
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
        findings=advice,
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
