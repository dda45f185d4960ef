"""What a Snakemake run prints."""

import re

import pytest

from unrolled.pipeline.console import (
    Step,
    closing_lines,
    model_folders,
    roughly,
    seconds_left,
    verdicts,
)

TABLES = r"""# Results

## Teaching pays: ner on my\_names

Use `best/tiny/ner`. Its f1 is
71.7 \[68.7, 74.8\].

More words.

## No sure gain: translation

Use best/tiny/translation.

## ner on names

## Later: a section

Not a verdict.
"""
NOISY = """
import sys
print("chatter\\nwarning: said by all", file=sys.stderr)
print("a stage  50% |######      | 00:15, 00:15 left\\n", file=sys.stderr)
if sys.argv[2] == "prepare@ner":
    raise KeyError("a bug")
"""


def test_verdicts_are_the_openings_headings_and_first_paragraphs():
    assert verdicts(TABLES) == [
        ("Teaching pays: ner on my_names", "Use best/tiny/ner. Its f1 is 71.7 [68.7, 74.8]."),
        ("No sure gain: translation", "Use best/tiny/translation."),
    ]


def test_a_run_without_a_report_names_only_the_models_that_it_wrote(project):
    graph = project.graph()
    for folder in (graph.report, graph.best / "translation"):
        folder.mkdir(parents=True)
    (graph.report / "tables.md").write_text(TABLES)
    before = model_folders(graph)
    assert closing_lines(graph, False, before, 80) == []
    for folder in (graph.best / "ner", graph.exports / "ner"):
        folder.mkdir(parents=True)
    written = ["Model:  best/tiny/ner", "Export: exports/tiny/ner"]
    assert closing_lines(graph, False, before, 80) == written
    whole = closing_lines(graph, True, before, 80)
    assert whole[0] == "Teaching pays: ner on my_names"
    assert whole[-1] == "Report: reports/tiny/report.html"
    assert {*written, "Model:  best/tiny/translation"} < set(whole)


def test_time_left_follows_records_cores_chains_and_what_has_finished():
    first, second = (Step(name, "train", guess=60, recorded=600) for name in "ab")
    assert seconds_left([first, second], 1, now=0) == 1200
    assert seconds_left([first, second], 2, now=0) == 600
    second.after, first.started = [first], 0
    assert seconds_left([first, second], 2, now=100) == 1100
    assert seconds_left([first], 2, now=2000) > 0
    first.at_least = 3000
    assert seconds_left([first], 2, now=100) == 3000
    seeds = [Step("1", "train", guess=60, took=7), Step("2", "train", guess=60)]
    assert seconds_left(seeds, 1, now=7) == 7


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(59, "under a minute"), (200, "about 3 min"), (1390, "about 25 min"), (10_000, "about 3 h")],
)
def test_time_left_claims_no_precision(seconds, words):
    assert roughly(seconds) == words


@pytest.mark.runners
def test_a_run_is_quiet_but_for_warnings_and_errors_unless_asked(project):
    script = project.root / "workflow/scripts/stage.py"
    script.write_text(NOISY + script.read_text())
    output = project.run("snakemake", "-c1", "data/prepared/tiny/tasks/ner", succeed=False)
    assert re.search(r"^\[1/2\] copy@names +\d+:\d\d  .* left$", output, re.MULTILINE)
    assert output.count("warning: said by all") == 1
    assert output.count("chatter") == 1  # the failed stage's
    assert re.search(r"(?s)Traceback.*KeyError: 'a bug'.*Error in rule _prepare", output)
    assert "50%" not in output
    assert "chatter" in (project.root / "logs/tiny/copy@names.log").read_text()
    detailed = project.run("snakemake", "--printshellcmds", "data/raw/tiny/text")
    assert all(words in detailed for words in ("rule _copy:", "chatter", "50%"))


def test_a_whole_run_ends_with_the_verdicts_and_the_paths(after):
    project = after("snakemake")
    (project.root / "reports/tiny/report.html").unlink()
    lines = project.run("snakemake").splitlines()
    assert sum(line.startswith("  Use best/tiny/") for line in lines) == 2
    assert "Model:  best/tiny/ner" in lines
    assert (project.root / lines[-1].removeprefix("Report: ")).is_file()
