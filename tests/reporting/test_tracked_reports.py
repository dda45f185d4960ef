"""Nothing of a report that git keeps quotes the user's text, and the page has all of it."""

import subprocess

import pytest
import yaml
from fixtures.tiny_study import Project
from matplotlib.figure import Figure
from matplotlib.text import Text

from unrolled.reporting.report import write_report
from unrolled.reporting.settings import Report
from unrolled.scoring.results import Results, Score

pytestmark = pytest.mark.xdist_group("tracked reports")
STUDY = """
files.notes: inputs/notes.csv
corpora.plain.text: {source: text}
bilm: {}
variants: {}
tasks:
  notes:
    kind: classification
    data: {source: notes}
    model: {hidden: 8}
    training: {epochs: 1}
grid: {tasks: [notes], embeddings: [random], seeds: [1]}
audits.check: {task: notes, embedding: random, folds: 2}
language_models.kn: {corpus: plain, kind: kneser_ney, order: 2}
samples.story: {model: kn, prompts: [zq1]}
report.neighbours: {embedding: word2vec, words: [zq1], pairs: [[[zq1, zq2], [zq3, zq4]]]}
"""


def tracked_text(root):
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "reports", "splits"]
    names = subprocess.check_output(command, cwd=root, text=True).splitlines()
    return {name: (root / name).read_text() for name in names if not name.endswith(".png")}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Every word of its data starts with zq. Also gives the words of each figure, by its name."""
    project = Project.create(tmp_path_factory.mktemp("tracked") / "project")
    texts = [" ".join(f"zq{n * k % 23}" for k in (1, 2, 3)) + f" zq{n % 7}" for n in range(150)]
    rows = [f"{text},{'xy'[n % 2]}\n" for n, text in enumerate(texts)]
    (project.root / "inputs/text.txt").write_text("\n".join(texts * 3))
    header = "zqfirst,zqrow\n"  # which a warning quotes
    (project.root / "inputs/notes.csv").write_text("".join([header, *rows, f"{texts[0]},y\n"]))
    for key, value in yaml.safe_load(STUDY).items():
        project.set(key, value)
    figures, save = {}, Figure.savefig

    def saving(figure, path, **options):
        save(figure, path, **options)
        figures[path.name] = " ".join(text.get_text() for text in figure.findobj(Text))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", saving)
        project.build(*(name for name in project.graph().stages if name != "register"))
    return project, figures


def test_only_the_page_quotes(study):
    project, figures = study
    kept = tracked_text(project.root)
    assert "Labels to check: notes" in kept["reports/tiny/tables.md"]
    assert "Warnings in the prepared data" in kept["reports/tiny/tables.md"]
    assert [name for name, text in kept.items() if "zq" in text] == []
    drawn = [figures[path.name] for path in (project.root / "reports/tiny").glob("*.png")]
    assert "zq" in figures["pairs.png"]
    assert drawn
    assert "zq" not in "".join(drawn)
    page = (project.root / "reports/tiny/report.html").read_text()
    for part in ("zqfirst", "<th>given</th>", "<th>phrase</th>", "Text written by", "Word pairs"):
        assert part in page


def quoting_section(folders, out):
    (out / "words.png").write_bytes(b"zq")
    (out / "words.txt").write_text("zq")
    return ["## A secret", "", "![words](words.png)", ""]


@pytest.mark.parametrize("examples", [0, 6])
def test_a_new_section_is_taken_to_quote_unless_it_says_otherwise(job, tmp_path, examples):
    score = Score(task="t", dataset="d", system="random", split="test", metric="f1", value=50)
    Results([score], ["Rows such as 'a secret': 1,200."]).save(tmp_path / "run")
    sections = {f"{__name__}:quoting_section": []}
    settings = Report(examples=examples)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("unrolled.reporting.report.imported", lambda name: quoting_section)
        write_report(job(), "s", [tmp_path / "run"], {"t": "f1"}, {}, sections, [], settings)
    files = {path.name: path.read_bytes() for path in job().output.iterdir()}
    assert files.pop("report.html").count(b" secret") == (2 if examples else 0)
    assert not any(b"secret" in text or "words" in name for name, text in files.items())
