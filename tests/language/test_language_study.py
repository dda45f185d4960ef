"""A tiny study of language models, from its parameter file to its report and the commands."""

import json
import math
import re
import sys
from contextlib import chdir

import numpy as np
import pytest
import yaml
from fixtures.tiny_study import PARAMETERS, Project
from typer.testing import CliRunner

from unrolled.cli import app
from unrolled.data.corpus import Corpus
from unrolled.errors import UserError
from unrolled.language.interface import load_language_model
from unrolled.language.scores import load_tokens
from unrolled.language.symbols import Symbols
from unrolled.scoring.results import Results

pytestmark = pytest.mark.xdist_group("language study")
SGD = {"optimizer": "sgd", "learning_rate": 3}
STUDY = """
name: tiny
compute: {device: cpu}
datasets: []
files: {text: inputs/text.txt, tunes: inputs/tunes.abc}
corpora:
  plain: {text: {source: text, format: tokenized}}
  tunes: {text: {source: tunes, format: characters}}
word2vec:
  whole: &vectors {corpus: plain, size: 8, epochs: 1, min_count: 1}
  half: {<<: *vectors, fraction: 0.5}
language_models:
  kn3: {kind: kneser_ney, corpus: plain, order: 3}
  narrow: {kind: kneser_ney, corpus: plain, vocabulary: 6}
  elman: &small
    kind: recurrent
    corpus: plain
    model: {cell: elman_tanh, hidden: 16}
    training: {epochs: 3, steps: 8, batch_tokens: 64}
  window: {<<: *small, kind: feed_forward, model: {hidden: 8, spelling: true}, fraction: 0.5}
  player: {kind: kneser_ney, corpus: tunes, order: 8}
adapted:
  both: {model: elman, cache: 20, dynamic: {steps: 5}}
mixtures:
  pairs: {models: [kn3], each: [elman, window]}
  late: {models: [both], each: [kn3]}
  best: {models: [kn3, elman, both]}
samples:
  tune: {model: player, prompts: ["|"], sampling: [{temperature: 0}], length: 11}
jacobians:
  reach: {models: [elman], distances: [1, 5], places: 2}
recall:
  gated: {cell: gru, distances: [2, 3], updates: 6, repeats: 2}
grid: {tasks: [], embeddings: [], seeds: [1]}
report:
  tables:
    classic:
      title: <b>Old</b> $models$
      systems: [kn3, elman, window]
      mixed_with: kn3
      published: {elman: 123, elman+kn3: 106}
      source: A paper
      figure: true
    odd: {title: Odd, systems: [kn3, player], mixed_with: both}
  neighbours: {embedding: whole, words: [Oslo, a|b], pairs: [[[Ada, Chen], [Lima, nowhere]]]}
"""


def create(root):
    project = Project.create(root)
    (root / "inputs/tunes.abc").write_text("X:1\n|: A ```B :|\n\n" * 50)
    content = yaml.safe_load(STUDY) | {"bilm": PARAMETERS["bilm"]}
    (root / "params.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return project


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = create(tmp_path_factory.mktemp("language") / "project")
    project.set("bilm.bilm.training", {"epochs": 6, "batch_tokens": 64, "learning_rate": 0.03})
    project.build(*project.graph().stages)
    return project


def folder(study, name):
    return study.root / "results/tiny/language_models/trained" / name


def unrolled(*words, given=None):
    done = CliRunner().invoke(app, list(map(str, words)), input=given, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_scores_come_from_the_saved_models_and_count_every_token(study):
    scores = {(r["system"], r["split"]): r for r in study.scores() if r["metric"] == "perplexity"}
    held = (study.root / "inputs/text.txt").read_text().split("\n")[-6:]
    for name in ("kn3", "elman", "window"):
        model = load_language_model(folder(study, name))
        found = model.score(model.symbols.encode("\n".join(held) + "\n"))
        assert len(found) == sum(len(line.split()) + 1 for line in held)
        assert found.tolist() == load_tokens(folder(study, name))["test"].tolist()
        assert float(scores[name, "test"]["value"]) == pytest.approx(math.exp(-found.mean()), 1e-3)
    dev = {name: float(row["value"]) for (name, split), row in scores.items() if split == "dev"}
    assert dev["best"] <= min(dev["kn3"], dev["elman"], dev["both"]) + 1e-3
    assert {name for (name, _), row in scores.items() if row["adapts"] == "True"} == {
        "both",
        "best",
        "kn3+both",
    }
    assert scores["window", "test"]["fraction"] == "0.5"


def test_nothing_is_fitted_on_test(study, tmp_path):
    other = study.copy(tmp_path / "other")
    path = other.root / "inputs/text.txt"
    path.write_text("\n".join([*path.read_text().split("\n")[:-6], *["Oslo Oslo Lima new"] * 6]))
    names = ["train_language_model@kn3", "train_language_model@elman", "adapt@both", "mix@best"]
    other.build("copy@text", "tokenize@plain", *names)
    for part in ("language_models/adapted/both", "mixtures/best"):
        before, after = (Results.load(p.root / "results/tiny" / part) for p in (study, other))
        assert (before.details, before.scores[0]) == (after.details, after.scores[0])
        assert before.scores[1].value < after.scores[1].value


def test_the_report_labels_its_rows_and_keeps_text_as_text(study):
    report = study.root / "reports/tiny"
    page = (report / "tables.md").read_text()
    rows = {line.split(" | ")[0][2:]: line for line in page.split("\n")[::-1] if line[:2] == "| "}
    assert r"## \<b\>Old\</b\> \$models\$" in page
    assert rows["system"].endswith("| test | published | test with kn3 | published with kn3 |")
    assert "| 123 |" in rows["elman"] and rows["elman"].endswith("| 106 |")
    assert {f"{name} (**adapts at test time**)" for name in ("both", "best")} <= set(rows)
    whole = (report / "report.html").read_text()
    assert '<code class="language-text">: A ```B :|\n</code>' in whole
    assert "(**adapts at test time**) |" in page.partition("## Odd")[2].split("\n")[4]
    assert page.count("count different tokens") == 1
    assert page.count("## Language models on text") == 2  # `narrow` has a vocabulary of its own
    assert "within it at 4 of 4 points" in page
    assert "Not in the vocabulary: a|b, nowhere." in whole
    assert "oslo" not in re.search(r"<td>oslo</td>\n<td>(.+)</td>", whole)[1]
    assert 'alt="Word pairs' in whole
    images = ["training-classic", "jacobians-reach", "recall"]
    assert all(f"({name}.png)" in page and (report / f"{name}.png").exists() for name in images)
    trained = {run.data.tags["system"] for run in study.runs()}
    assert trained >= {"kn3", "elman", "both", "gated"}


def test_a_fraction_of_a_corpus_is_that_share_of_its_words(study):
    whole, half = (
        Results.load(study.root / "results/tiny/embeddings" / name).details["words"]
        for name in ("whole", "half")
    )
    assert half == pytest.approx(whole / 2, rel=0.05)


def test_models_with_different_vocabularies_are_not_mixed(study, tmp_path):
    other = study.copy(tmp_path / "other")
    other.set("mixtures.best.models", ["kn3", "narrow"])
    with pytest.raises(UserError, match="different vocabularies"):
        other.build("mix@best")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("language_models.kn3.kind", "kneser", "Did you mean 'kneser_ney'"),
        ("language_models.elman.model.hiden", 3, "Did you mean 'hidden'"),
        ("language_models.elman.model.output", "adaptive", "Set `tied: false`"),
        ("language_models.elman.model", {"spelling": True, "tied": False}, "needs `tied: true`"),
        ("language_models.kn3.corpus", "plane", "Did you mean 'plain'"),
        ("adapted.both", {"model": "kn3", "cache": 5}, "defines no 'kn3' to use here"),
        ("language_models.elman.training", SGD | {"weight_decay": 0.1}, "wipes the weights"),
        ("adapted.both", {"model": "elman"}, "adapts in no way"),
        ("mixtures.best.models", ["kn3", "player"], "spans corpora"),
        ("mixtures.again", {"models": ["kn3"], "each": ["elman"]}, "is repeated"),
        ("jacobians.reach.models", ["window"], "defines no 'window' to use here"),
        ("samples.elman", {"model": "elman"}, "the name 'elman' is taken"),
        ("report.tables.classic.published", {"elmen": 1}, "Did you mean 'elman'"),
        ("report.tables.classic.source", "", "has no `source`"),
    ],
)
def test_a_fault_in_the_parameters_is_named_with_its_line(tmp_path, key, value, message):
    project = create(tmp_path / "project")
    project.set(key, value)
    with pytest.raises(UserError, match=rf"params\.yaml:\d+: .*{message}"):
        project.graph()


def test_sgd_learns_with_the_other_defaults_and_a_wild_dynamic_rate_is_refused(study, tmp_path):
    other = study.copy(tmp_path / "other")
    other.set("language_models.elman.training", SGD | {"batch_tokens": 64, "clip": 0.25})
    other.set("adapted.both.dynamic", {"learning_rates": [1e9], "steps": 2})
    other.build("train_language_model@elman")
    assert Results.load(folder(other, "elman")).scores[0].value < 5
    with pytest.raises(UserError, match="Lower its `learning_rates`"):
        other.build("adapt@both")


def test_a_bilm_of_characters_skips_empty_lines_and_fills_a_character(study, tmp_path):
    other = study.copy(tmp_path / "other")
    other.set("bilm.bilm.corpus", "tunes")
    other.set("bilm.bilm.training", {"epochs": 2, "batch_tokens": 32, "learning_rate": 0.03})
    other.build("train_bilm@bilm")
    shown = unrolled("fill", other.root / "results/tiny/embeddings/bilm", "|: ___ ```B :|")
    assert shown.split()[1] == "A"


def test_a_corpus_that_writes_unk_has_one_unknown_word(project):
    (project.root / "inputs/text.txt").write_text("a <unk> <unk> b\n" * 3 + "a c\n" * 2)
    project.set("corpora.plain.text", {"source": "text", "format": "tokenized"})
    project.build("copy@text", "tokenize@plain")
    corpus = Corpus(project.root / "data/prepared/tiny/corpora/plain")
    symbols = Symbols.of(corpus, 99, 1)
    assert symbols.words == ["a", "b"]
    assert symbols.stream(corpus, "train", 0.4).tolist() == [2, 0, 0, 3, 1]
    assert symbols.stream(corpus, "test").tolist() == [2, 0, 1]


@pytest.mark.parametrize("name", ["kn3", "elman"])
def test_each_line_is_scored_by_itself(study, name):
    lines = ["Ada visits Oslo .", "Oslo Ada . visits", "", "Zoë visits", "Ada visits Oslo ."]
    shown = unrolled("perplexity", folder(study, name), "--json", given="\r\n".join(lines))
    rows = [json.loads(line) for line in shown.splitlines()]
    assert [(row["text"], row["tokens"], row["unknown"]) for row in rows] == list(
        zip(lines, [5, 5, 1, 3, 5], [0, 0, 0, 1, 0], strict=True)
    )
    assert rows[0] == rows[4]
    assert rows[0]["perplexity"] < rows[1]["perplexity"]
    assert rows[1]["perplexity"] == pytest.approx(np.exp(-rows[1]["log_probability"] / 5), 1e-2)


def test_generate_fill_and_export(study, tmp_path):
    assert unrolled("generate", folder(study, "kn3"), "New", "--length=1", "--top-k=1") == "Haven\n"
    bilm = study.root / "results/tiny/embeddings/bilm"
    # The left context is the same in both, so only the right one can tell them apart.
    for sentence, word in [("___ Diaz likes Oslo.", "Bruno"), ("___ Okoro likes Oslo.", "Dara")]:
        offers = [
            json.loads(line) for line in unrolled("fill", bilm, sentence, "--json").splitlines()
        ]
        assert (len(offers), offers[0]["word"]) == (5, word)
    unrolled("export-arpa", folder(study, "player"), tmp_path / "tunes.arpa")
    assert "\t<U+0020>\t" in (tmp_path / "tunes.arpa").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["generate", "nowhere"], "nowhere: holds no model"),
        (["generate", "results/tiny/embeddings/bilm"], "holds a bilm model"),
        (
            ["generate", "results/tiny/language_models/trained/kn3", "--top-p", "0"],
            "top-p must be above 0",
        ),
        (["fill", "results/tiny/embeddings/bilm", "no blank"], "has 0 blanks"),
        (["export-arpa", "results/tiny/language_models/trained/elman", "x"], "a kneser_ney model"),
        (
            ["export-arpa", "results/tiny/language_models/trained/kn3", "inputs"],
            "cannot be written",
        ),
        (["perplexity", "results/tiny/language_models/trained/kn3", "gone"], "cannot be read"),
    ],
)
def test_a_wrong_command_says_what_to_do(study, words, message):
    with chdir(study.root), pytest.raises(UserError, match=message):
        unrolled(*words)


def test_kneser_ney_is_used_without_torch_or_a_pipeline_tool(study):
    code = (
        "import sys; from unrolled.cli import app; app(standalone_mode=False); print(*sys.modules)"
    )
    loaded = study.run(sys.executable, "-c", code, "generate", str(folder(study, "kn3"))).split()
    assert set(loaded) & {"numpy", "torch", "mlflow", "dvc", "snakemake"} == {"numpy"}
