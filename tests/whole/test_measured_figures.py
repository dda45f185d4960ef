"""The figures in the manual are those of the tracked reports and benchmark outputs.

The starter's are left out, because `make` writes its report anew on each machine.
"""

import json
import re
from pathlib import Path

import pytest
from fixtures.tiny_study import ROOT

RESULTS = ROOT / "docs/results.md"
OUTPUTS = sorted((ROOT / "benchmarks/results").glob("*.txt"))
NUMBER = r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?"
SOURCE = r"\]\(([./]*(?:reports/[\w-]+/tables\.md|benchmarks/results/\w+\.txt))\)"


def sections(page: Path) -> dict[str, str]:
    parts = re.split(r"^#+ (.*)\n", re.sub(r"(?s)```.*?```", "", page.read_text()), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def figures(text: str) -> set[str]:
    """Numbers with decimals, and whole numbers that fill a cell or have a comma in one.

    Other whole numbers are mostly settings or rounded sizes. A line that starts with "Published"
    quotes papers.
    """
    text = re.sub(r"\]\(.*?\)|`.*?`|^Published.*", "", text, flags=re.M)
    cells = " ".join(re.findall(r"(?<=\|) \**([\d,%]+)\** (?=\|)", text))
    return {number for number in re.findall(NUMBER, text) if "." in number} | set(
        re.findall(NUMBER, cells)
    )


def unsourced(text: str, sources: str) -> list[str]:
    """A figure may have fewer decimals than its source."""
    known = [float(number.replace(",", "")) for number in re.findall(NUMBER, sources)]

    def is_known(figure: str) -> bool:
        value, decimals = float(figure.replace(",", "")), len(figure.partition(".")[2])
        return any(abs(value - number) <= 0.5001 * 10**-decimals for number in known)

    return sorted(figure for figure in figures(text) if not is_known(figure))


def linked(page: Path, text: str) -> str:
    """The reports and outputs that the text links to, and the settings of those studies."""
    paths = [page.parent / link for link in re.findall(SOURCE, text)]
    settings = [ROOT / "studies" / f"{path.parent.name}.yaml" for path in paths]
    return "\n".join(path.read_text() for path in [*paths, *filter(Path.exists, settings)])


CHECKED = [
    *((RESULTS, title) for title in sections(RESULTS) if title not in ("The studies", "Starter")),
    (ROOT / "README.md", "unrolled"),
    (ROOT / "docs/teaching.md", "Precision and speed"),
]


@pytest.mark.parametrize(("page", "title"), CHECKED, ids=[title for _, title in CHECKED])
def test_every_figure_is_in_a_file_that_its_section_links_to(page, title):
    text = sections(page)[title]
    assert unsourced(text, linked(page, text)) == []


def test_a_stale_figure_is_found():
    text = "It has 89.9 F1 after 12 epochs.\n\n| ours | **73,600** | 62% | 1.3 |"
    assert unsourced(text, "F1 89.94, 73,600 words/s, 62%, 1.28 ms") == []
    assert unsourced(text, "F1 89.84, 73,100 words/s, 61%, 1.28 ms") == ["62", "73,600", "89.9"]


def test_every_study_is_listed_with_the_times_of_its_provenance():
    row = r"^\| \[([\w-]+)\].*?\| (\d+) \| (\d+) \|"
    listed = re.findall(row, sections(RESULTS)["The studies"], re.M)
    expected = []
    for study in ROOT.glob("studies/*.yaml"):
        if not (path := ROOT / "reports" / study.stem / "provenance.json").exists():
            continue
        stages = json.loads(path.read_text())["stages"].values()
        training = sum(stage.get("core_seconds", {}).get("training", 0) for stage in stages)
        clock = sum(stage["seconds"] for stage in stages)
        expected.append((study.stem, f"{training / 60:.0f}", f"{clock / 60:.0f}"))
    assert sorted(row for row in listed if row[0] != "starter") == sorted(expected)


@pytest.mark.parametrize("output", OUTPUTS, ids=lambda output: output.stem)
def test_an_output_is_stamped_and_cited(output):
    text = output.read_text()
    stamp = dict(re.findall(r"^# (\w+): (.*)", text, re.M))
    assert stamp.keys() >= {"command", "commit", "date", "processor"}
    assert stamp["command"].split()[1] == f"benchmarks/{output.stem}.py"
    assert not re.search(r"(?<![\w.])/\w+/", text), "an absolute path"
    assert f"results/{output.name})" in RESULTS.read_text()
