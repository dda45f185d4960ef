import re
from pathlib import Path

import pytest

from unrolled.errors import UserError
from unrolled.pipeline.graph import Graph

FAULTS = [
    ("tasks.ner.model.hiden", 8, r"tasks\.ner\.model\.hiden: unknown key\. Did you mean 'hidden'"),
    ("tasks.ner.model.characters.highway", 1, "Did you mean 'highways'"),
    ("corpora.plain.text", [{"source": "text", "formt": "text"}], "Did you mean 'format'"),
    ("gird", {}, "Did you mean 'grid'"),
    ("tasks.ner.model.dropout", 1.5, r"model\.dropout: should be less than 1, not 1\.5"),
    ("bilm.bilm.training.learning_rate", "fast", "learning_rate: should be a valid number"),
    ("tasks.ner.model.cell", "lsmt", "Did you mean 'lstm'"),
    ("tasks.ner.kind", "taging", "Did you mean 'tagging'"),
    ("tasks.ner.data", "names", "should hold `key: value`"),
    ("tasks.ner.data.source", "name", "Did you mean 'names'"),
    ("tasks.ner.model.outside_weight", 0, "should be greater than 0"),
    ("grid.embeddings", ["word2vce"], "Did you mean 'word2vec'"),
    ("grid.seeds", [1, 1], "lists a value twice"),
    ("datasets", ["conll203"], "Did you mean 'conll2003'"),
    ("files.text", "nowhere.txt", r"nowhere\.txt does not exist"),
    ("files.text", ".", "holds the pipeline's own output"),
    ("name", "a; rm", "not a plain name"),
    ("word2vec.random", {"corpus": "plain"}, "'random' is taken"),
    ("variants.translator.change.model.layer", 2, r"change\.model\.layer: .* mean 'layers'"),
    ("variants.twin", {"task": "ner", "embedding": "bilm", "system": "bilm"}, "another run has"),
    ("tasks.ner.sweep", {"model": {"dropout": [0.1, 2]}}, r"sweep\.model\.dropout: should be less"),
    ("stacks.both", {"of": ["bilm", "both"]}, "defines no 'both'"),
    ("probes.labels.linear", {"embedding": "bilm", "task": "ner"}, "defines no 'ner'"),
    ("bilm.bilm.model.projection", {"size": 4}, "Remove `cell`, `tied_words`"),
    ("pretrained.big", {"from": "results/pretrain/embeddings/bilm"}, "Run the pretrain study"),
    ("report.baselines", {"ner": "blim"}, "Did you mean 'bilm'"),
    ("format", 2, "Upgrade unrolled"),
]


@pytest.mark.parametrize(("key", "value", "message"), FAULTS)
def test_a_fault_is_named_with_its_line(project, key, value, message):
    project.set(key, value)
    with pytest.raises(UserError, match=message) as caught:
        project.graph()
    number, place = re.match(r"params\.yaml:(\d+): (\S+):", str(caught.value)).groups()
    assert place.split(".")[-1] in Path("params.yaml").read_text().splitlines()[int(number) - 1]


def test_yaml_is_read_as_dvc_reads_it(project):
    path = Path("params.yaml")
    text = path.read_text().replace("learning_rate: 0.02", "learning_rate: 1e-3")
    path.write_text(text.replace("    text: text", "    text: {source: text, language: no}"))
    study = project.graph().study
    assert study.tasks["ner"].training.learning_rate == 0.001
    assert study.corpora["plain"].text[0].language == "no"
    path.write_text(text + "name: again\n")
    with pytest.raises(UserError, match=r"params\.yaml:\d+: .*duplicate key"):
        project.graph()


def test_a_variant_changes_only_what_it_names(project):
    project.set("variants.translator.change.model.layers", 2)
    model = project.graph().stages["finetune_variant@translator"].arguments["settings"].model
    assert (model.layers, model.hidden) == (2, 8)
    change = {"model": {"characters": {"filters": {5: 2}}}}
    project.set("variants.wide", {"task": "ner", "embedding": "random", "change": change})
    model = project.graph().stages["finetune_variant@wide"].arguments["settings"].model
    assert (model.characters.filters, model.characters.max_bytes) == ({5: 2}, 8)


def test_continued_pretraining_is_kept_from_the_test_text_of_other_folds(project):
    project.set("continued.more", {"bilm": "bilm", "task": "ner"})
    project.set("stacks.both", {"of": ["more", "word2vec"]})
    project.set("grid.embeddings", ["both"])
    assert "continue_bilm@more" in project.graph().stages
    project.set("tasks.ner.data.folds", 3)
    with pytest.raises(UserError, match="another fold of 'ner' tests on"):
        project.graph()


def test_own_files_cannot_lie_where_the_study_writes(project):
    Path("data/raw/tiny").mkdir(parents=True)
    project.set("files.text", str(Path("inputs/text.txt").rename("data/raw/tiny/text")))
    with pytest.raises(UserError, match="this study overwrites"):
        project.graph()


def test_an_edited_copy_of_the_default_study_needs_its_own_name(project):
    Path("copy.yaml").write_text(Path("params.yaml").read_text() + "format: 1\n")
    with pytest.raises(UserError, match=r"copy\.yaml:1: name: .*Rename"):
        Graph(Path("copy.yaml"))


@pytest.mark.parametrize("runner", [["snakemake"], ["dvc", "repro"]])
def test_a_misspelt_key_stops_either_runner_before_any_work(project, runner):
    project.set("tasks.ner.training.epoch", 3)
    output = project.run(*runner, succeed=False)
    assert "Did you mean 'epochs'" in output
    assert "Traceback" not in output
    assert not Path("data/raw").exists()
