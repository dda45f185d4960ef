"""The HTML report and its LaTeX and CSV, for a study whose words and labels are hostile."""

import csv
import html
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from fixtures.tiny_study import Project
from markdown_it import MarkdownIt

pytestmark = pytest.mark.xdist_group("page")
LABELS = {"PER": "<script>document.title='hit'</script>", "LOC": "=1+1"}
WORDS = {"today\tO": "a|b\tB-a|b", "alone\tO": "<img/src=x>\tB-50%_&"}
HOSTILE = [*LABELS.values(), "a|b", "50%_&"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("page") / "project")
    names = project.root / "inputs/names.conll"
    text = names.read_text()
    for old, new in (LABELS | WORDS).items():
        text = text.replace(old, new)
    names.write_text(text)
    project.set("variants", {})
    project.set("bilm", {})
    project.set("grid.embeddings", ["random", "word2vec"])
    project.set("report.notes", [r"\input{x} $a^b$ ~ #1 <b>"])
    project.build(*(name for name in project.graph().stages if name != "register"))
    return project.root / "reports/tiny"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.addresses = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def check(page):
    assert set(HOSTILE) <= set(page.texts)
    assert not {"script", "b", "link"} & set(page.tags)
    assert all(
        address.startswith(("#", "data:image/png;base64,iVBOR")) for address in page.addresses
    )


def test_the_page_stands_alone_with_the_verdict_first_and_text_as_text(report):
    text = (report / "report.html").read_text()
    check(page := Page(text))
    assert re.findall(r"<h2.*?>(.*?)<", text) == ["Verdict", "Tables", "Examples", "Provenance"]
    assert "mark" in page.tags
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=report, text=True)
    assert commit[:10] in text
    assert re.search(r"finished at \d{4}-.*torch 2\..*<code>[0-9a-f]{64}<", text, re.DOTALL)
    rows = csv.DictReader((report / "results.csv").read_text().splitlines())
    key = ("random", "test", "f1")
    (row,) = (r for r in rows if (r["system"], r["split"], r["metric"]) == key)
    assert f"no pretraining</td><td>{float(row['value']):.1f}<" in html.unescape(text)


def test_labels_stay_text_in_markdown_csv_and_latex(report):
    rendered = Page(MarkdownIt().enable("table").render((report / "tables.md").read_text()))
    assert set(HOSTILE) <= set(rendered.texts)
    assert "script" not in rendered.tags
    rows = csv.DictReader((report / "span-types.csv").read_text().splitlines())
    assert {row["type"] for row in rows} == {*HOSTILE, "'=1+1"} - {"=1+1"}
    latex = (report / "tables.tex").read_text()
    assert all(x in latex for x in (r"50\%\_\&", r"a\textbar{}b", r"\textless{}script"))
    for columns, body in re.findall(r"begin\{tabular\}\{(\w+)\}(.*?)\\end", latex, re.DOTALL):
        rows = [line for line in body.splitlines() if line.endswith(r"\\")]
        assert {row.count(" & ") + 1 for row in rows} == {len(columns)}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_the_same_and_runs_nothing(report, tmp_path):
    policy = r'<meta http-equiv="Content-Security-Policy".*'  # so that escaping alone is tested
    (tmp_path / "alone.html").write_text(re.sub(policy, "", (report / "report.html").read_text()))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--dump-dom"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = ["chromium", *flags, (tmp_path / "alone.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    check(Page(shown))
    assert "<title>Results of the tiny study</title>" in shown


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(report, tmp_path):
    body = (report / "tables.tex").read_text()
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
