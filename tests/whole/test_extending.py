"""The guide's format, task, embedding and stage, each added as it says: its files and a line."""

import json
import re

import pytest
from fixtures.tiny_study import ROOT, VERBS, run, tagged_sentences

GUIDE = (ROOT / "docs/extending.md").read_text()


def follow_the_guide(project):
    package = project.editable_source()
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", GUIDE, re.DOTALL):
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(code)
    tables = (package / "kinds.py").read_text()
    for line, table in re.findall(r"Add `(.*?)` to `(\w+)`", GUIDE):
        end = r'(?=\)\n|    "reporting)'
        tables = re.sub(
            rf"(\n{table} = .*?\n){end}", rf"\1    {line}\n", tables, count=1, flags=re.S
        )
    (package / "kinds.py").write_text(tables)


def test_the_guides_format_is_detected_and_can_be_named(project):
    follow_the_guide(project)
    (project.root / "new.txt").write_text("Ada/B-PER visits/O New/B-LOC York/I-LOC\n\nHi/O\n")
    for named in ([], ["--format", "slashed"]):
        read = json.loads(project.run("unrolled", "inspect", "new.txt", "--json", *named))
        assert (read["kind"], read["format"], read["sentences"]) == ("tagging", "slashed", 2)
        assert read["samples"] == ["[Ada]PER visits [New York]LOC"]


@pytest.mark.runners
def test_the_guides_examples_run_as_written(project):
    follow_the_guide(project)
    project.generate()

    texts = (" ".join(word for word, _ in sentence) for sentence in tagged_sentences(200, 4))
    rated = (f"{1 + 2 * any(verb in text for verb in VERBS[:2])} {text}\n" for text in texts)
    (project.root / "inputs/rated.txt").write_text("".join(rated))
    task = {"kind": "rating", "data": {"source": "rated"}, "model": {"hidden": 8}}
    task["training"] = {"epochs": 6, "batch_tokens": 64, "learning_rate": 0.02}
    study = {
        "files": {"text": "inputs/text.txt", "rated": "inputs/rated.txt"},
        "tasks": {"films": task},
        "hashed": {"spelling": {"size": 4}},
        "census": {"common": {"corpus": "plain", "min_count": 2}},
        "grid": {"tasks": ["films"], "embeddings": ["spelling"], "seeds": [1]},
    }
    for section, entries in (study | {"word2vec": {}, "bilm": {}, "variants": {}}).items():
        project.set(section, entries)
    assert {"count_words@common", "describe_hashed@spelling"} < run(project, "snakemake")[1]
    project.run("unrolled", "handover")
    assert "up to date" in project.run("dvc", "status")

    scores = {row["system"]: float(row["value"]) for row in project.scores()}
    assert scores["spelling"] > scores["mean_rating"] + 50
    assert re.search(r"common: \d+ words", (project.root / "reports/tiny/report.html").read_text())
    (project.root / "new.txt").write_text("Ada visits Oslo .")
    answer = project.run("unrolled", "predict", "best/tiny/films", "new.txt")
    assert round(json.loads(answer)["stars"]) == 3
    assert "→ 3" in project.run("unrolled", "inspect", "inputs/rated.txt", "--task", "rating")
