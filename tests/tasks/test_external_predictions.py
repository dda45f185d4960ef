"""Another tool's spans are scored on our words, however it split and ordered the text."""

import json

import pytest

from unrolled.errors import UserError
from unrolled.scoring.results import Results
from unrolled.storage import read_jsonl

TEST = "Ada B-PER\nleft O\n. O\n\n`` O\nNew B-LOC\nHaven I-LOC\n'' O\nwon O\n\n"
TEST += "Oslo-based B-MISC\nChen B-PER\n"
GUESSES = [
    {"text": "Oslo-based Chen", "spans": [{"start": 0, "end": 4, "label": "LOC"}]},
    {"text": "Not in test.", "spans": [{"start": 0, "end": 3, "label": "PER"}]},
    {
        "text": "Ada left. “New Haven” won",
        "spans": [{"start": 0, "end": 3, "label": "PER"}, {"start": 11, "end": 20, "label": "LOC"}],
    },
]


def scored(project, guesses):
    (folder := project.root / "inputs/own").mkdir()
    (folder / "test.conll").write_text(TEST)
    (folder / "train.conll").write_bytes((project.root / "inputs/names.conll").read_bytes())
    (project.root / "inputs/tool.jsonl").write_text("\n".join(map(json.dumps, guesses)))
    project.set("files.own", "inputs/own")
    project.set("files.tool", "inputs/tool.jsonl")
    project.set("tasks.ner.data", {"source": "own", "test": "test.conll"})
    project.set("predictions.spacy", {"task": "ner", "source": "tool"})
    project.build("copy@own", "copy@tool", "prepare@ner", "score_predictions@spacy")
    return project.root / "results/tiny/predictions/spacy"


def test_a_worked_example(project):
    folder = scored(project, GUESSES)
    found = [row["predicted"] for row in read_jsonl(folder / "test.jsonl")]
    assert found == [[[0, 1, "PER"]], [[1, 3, "LOC"]], [[0, 1, "LOC"]]]
    scores = {score.metric: score.value for score in Results.load(folder).scores}
    assert scores["f1"] == pytest.approx(200 * 2 / (3 + 4))


def test_a_label_that_is_spelt_otherwise_is_named(project):
    misspelt = {"text": "Oslo-based Chen", "spans": [{"start": 11, "end": 15, "label": "Person"}]}
    notes = Results.load(scored(project, [misspelt, *GUESSES[1:]])).notes
    assert "lacks, such as 'Person'. They count as errors" in " ".join(notes)


def test_a_missing_example_is_named(project):
    with pytest.raises(
        UserError, match=r"tool\.jsonl: has no prediction for 1 of the 3.*Oslo-based"
    ):
        scored(project, GUESSES[1:])
