"""Teachers label the text that a first student doubts."""

import os
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest
from fixtures.teaching import LABELS, PUPIL, Killed, dying, set_up
from fixtures.tiny_study import Project, needed, tagged_sentences

from unrolled.pipeline.run import run_shard
from unrolled.scoring.results import Results
from unrolled.storage import digest
from unrolled.teaching import label, raw_text
from unrolled.teaching.raw_text import RawText

pytestmark = pytest.mark.xdist_group("transformers")
ODD = ["Qzx Oslo Ada Haven Vrk", "Diaz New Lima Chen Xq", "Haven Ada New Zzt Bruno"]
BUDGET = 400


def pool(count):
    """Sentences like the task's, and among them thirty that are a jumble of names."""
    plain = [" ".join(w for w, _ in s) + f" {n}" for n, s in enumerate(tagged_sentences(count, 5))]
    for n in range(30):
        plain.insert(n * (count // 30), f"{ODD[n % 3]} {n}")
    return "\n".join(plain)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(raw_text, "CHUNK", 100)


@pytest.fixture(scope="module")
def picked(tmp_path_factory):
    project = set_up(Project.create(tmp_path_factory.mktemp("picked") / "project"))
    (project.root / "inputs/text.txt").write_text(pool(600))
    project.set("tasks.ner.data", {"source": "names"})
    project.set("tasks.ner.fractions", [1])
    text = {"source": "text", "format": "tokenized"}
    project.set("unlabelled.raw", {"task": "ner", "text": text, "words": BUDGET})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(raw_text, "CHUNK", 100)
        project.build(*needed(project, "teach@pupil"))
    return project


def sentences(text):
    return [" ".join(s) for chunk in text.gathered for one in text.documents(chunk) for s in one]


def test_the_budget_goes_to_what_is_doubted_and_the_student_learns_from_it(picked):
    typical = RawText(picked.root / "data/prepared/tiny/unlabelled/raw")
    doubted = sentences(typical.picked_in(picked.root / LABELS / "1"))
    assert sum(text.startswith(tuple(ODD)) for text in sentences(typical)) == 0
    assert sum(text.startswith(tuple(ODD)) for text in doubted) >= 20
    words = sum(len(text.split()) for text in doubted)
    assert BUDGET - 20 < words <= BUDGET
    assert len(set(doubted)) == len(doubted)
    taught = Results.load(picked.root / PUPIL).details["runs"][0]["taught"]
    assert taught["words"] - taught["own"] == words < taught["pool"] / 5


def test_a_kill_or_shards_change_no_byte_of_what_is_picked(picked, tmp_path, monkeypatch):
    copy = picked.copy(tmp_path / "copy")
    before = digest(copy.root / LABELS)
    shutil.rmtree(copy.root / "results/.cache")
    dying(monkeypatch, label, "_labels", after=3)
    with pytest.raises(Killed):
        copy.build("label_text@pupil", force=True)
    copy.set("students.pupil.shards", 2)
    with chdir(copy.root):
        graph = copy.graph()
        for index in (1, 0):
            run_shard(graph, graph.stages["label_text@pupil"], index, force=True)
    copy.build("label_text@pupil", force=True)
    assert digest(copy.root / LABELS) == before


def test_typical_text_needs_no_first_student(picked, tmp_path):
    copy = picked.copy(tmp_path / "copy")
    copy.set("unlabelled.raw.picking", "typical")
    copy.build("gather_text@raw", "label_text@pupil")
    assert not list(copy.root.glob(f"{LABELS}/*/doubted"))


@pytest.mark.slow
def test_ten_times_the_pool_takes_hardly_more_memory(picked, tmp_path):
    copy, peaks = picked.copy(tmp_path / "copy"), []
    copy.set("unlabelled.raw.words", 15_000)
    for count in (5000, 50_000):
        (copy.root / "inputs/text.txt").write_text(pool(count))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(raw_text, "CHUNK", 5000)
            copy.build("copy@text", "gather_text@raw", "extract_pieces@table")
        command = [sys.executable, "workflow/scripts/stage.py", "params.yaml", "label_text@pupil"]
        process = subprocess.Popen(command, cwd=copy.root, env=copy.environment())
        _, status, usage = os.wait4(process.pid, 0)
        assert not status
        assert (copy.root / LABELS / "1/doubted").is_dir()
        peaks.append(usage.ru_maxrss)
    assert peaks[1] < 1.1 * peaks[0]
