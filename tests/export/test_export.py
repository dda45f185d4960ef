"""Exports against torch, which is their oracle, and as users meet them."""

import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import get_args

import onnx
import pytest
from fixtures.commands import run
from fixtures.networks import SPELLING, agree, untrained, vouch_for
from fixtures.samples import MODELS
from fixtures.tiny_study import ROOT
from hypothesis import given
from hypothesis import strategies as st
from packaging.utils import parse_wheel_filename
from packaging.version import Version

import unrolled
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.bilm.network import BiLMNetwork
from unrolled.embeddings.bilm.spec import BiLMModel
from unrolled.errors import UserError
from unrolled.export import graph, write
from unrolled.export.stages import Export
from unrolled.export.write import merged
from unrolled.pipeline.records import Ledger
from unrolled.runtime.exported import load_export
from unrolled.scoring.results import Results
from unrolled.settings.training import Cell
from unrolled.storage import write_json
from unrolled.tasks.kind import task_kind

pytestmark = pytest.mark.xdist_group("export")
TEXT = "👩‍👧 Zoe\u0308 said so.\r\n\r\n  Bruno Diaz visits New Haven today. Ada likes Oslo."


@pytest.mark.parametrize("cell", get_args(Cell))
@pytest.mark.parametrize("both", [False, True])
def test_every_cell_scores_as_in_torch(tmp_path, cell, both):
    model = {"cell": cell, "layers": 2, "bidirectional": both, "learned_start": both}
    agree(tmp_path, untrained(tmp_path, "tagging", shortcut=both, **model))


@pytest.mark.parametrize("pooling", ["last", "max", "mean", "attention"])
@pytest.mark.parametrize("both", [False, True])
def test_every_pooling_scores_as_in_torch(tmp_path, pooling, both):
    model = {"pooling": pooling, "bidirectional": both, "projection": 6 if both else None}
    agree(tmp_path, untrained(tmp_path, "classification", **model))


@pytest.mark.parametrize("unfreeze", [False, True])
@pytest.mark.parametrize("embedding", ["word2vec", "bilm", "student/embedding"])
def test_every_embedding_scores_as_in_torch(tmp_path, embedding, unfreeze):
    network = untrained(tmp_path, "labelling", MODELS / embedding, unfreeze=unfreeze)
    agree(tmp_path, network, within=5e-4)


@pytest.mark.parametrize(
    "model", [{"projection": {"size": 4, "clip": 0.1}}, {"cell": "gru", "learned_start": True}]
)
def test_other_bilms_score_as_in_torch(tmp_path, model):
    settings = BiLMModel(hidden=6, characters=SPELLING | {"activation": "tanh"}, **model)
    (tmp_path / "bilm").mkdir()
    BiLMNetwork(settings, Vocabulary(["ada", "Oslo"])).save(tmp_path / "bilm")
    agree(tmp_path, untrained(tmp_path, "tagging", tmp_path / "bilm", unfreeze=True))


@pytest.mark.parametrize(("kind", "cell"), [("tagging", "lstm"), ("classification", "gru")])
def test_int8_is_near_and_smaller_and_standard(tmp_path, monkeypatch, kind, cell):
    monkeypatch.setattr(graph, "_FEW", 1)
    network = untrained(tmp_path, kind, MODELS / "word2vec", cell=cell, layers=2, hidden=32)
    agree(tmp_path, network, int8=True, within=0.08)
    write.export_model(tmp_path / "model", tmp_path / "floats", Export(), [])
    small, large = (tmp_path / name / "sentences.onnx" for name in ("out", "floats"))
    assert small.stat().st_size < large.stat().st_size / 2
    assert [own.domain for own in onnx.load(small).opset_import] == [""]


def test_a_very_long_sentence_and_a_full_cache_change_nothing(tmp_path, monkeypatch):
    network = untrained(tmp_path, "tagging", layers=2)
    agree(tmp_path, network, lengths=(5000, 1, 300))
    monkeypatch.setattr("unrolled.runtime.exported._MOST_WORDS", 20)
    exported, chance = load_export(tmp_path / "out", cores=2).scorer, random.Random(1)
    exported.batch_tokens = 16
    for size in (3, 30, 8, 8, 70, 5):
        words = [f"w{int(chance.expovariate(0.05))}" for _ in range(3 * size)]
        examples = [task_kind("tagging").example(words[at::3]) for at in range(3)]
        assert exported.scores(examples) == pytest.approx(network.scores(examples), abs=1e-4)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for name in ("student", "words", "moods", "tfidf"):
        model = vouch_for(shutil.copytree(MODELS / name, folder / "models" / name))
        run("export", model, folder / name, "--wheel", f"my-{name}")
    return folder


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("student", ["tag"]),
        ("student", ["tag", "--format", "conll", "--cores", "2"]),
        ("words", ["predict"]),
        ("moods", ["classify", "--top", "2"]),
        ("tfidf", ["classify", "--json"]),
    ],
)
def test_commands_print_the_same_for_an_export(exported, name, command):
    found, expected = (run(*command, own / name, given=TEXT) for own in (exported, MODELS))
    assert found == expected != ""


def test_an_export_is_used_and_scored_without_torch(exported, tmp_path):
    (gold := tmp_path / "gold.conll").write_text("Ada B-PER\nvisits O\nOslo B-PER\n")
    code = f"""
import sys, unrolled, unrolled.cli
folder = {str(exported / "student")!r}
print(unrolled.load(folder).tag("Ada visits Oslo")[1].label)
for command in (["tag", folder, {str(gold)!r}], ["evaluate", folder, {str(gold)!r}]):
    unrolled.cli.app(command, standalone_mode=False)
print("torch" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.startswith("LOC\n")
    assert printed.endswith(run("evaluate", MODELS / "student", gold) + "False\n")


@pytest.mark.parametrize("name", ["student", "tfidf"])
def test_a_wheel_gives_the_same_answers_with_only_what_it_requires(exported, tmp_path, name):
    (wheel,) = (exported / name).glob("*.whl")
    pip = ["-m", "pip", "install", "-q", "--no-index", "--no-deps", "--target", tmp_path, wheel]
    subprocess.run([sys.executable, *pip], check=True)
    code = f"""
import runpy, sys
needed = {{"numpy", "onnxruntime", "regex", "sentencex", "tokenizers", "my_{name}"}}
before = set(sys.modules)
runpy.run_module("my_{name}", run_name="__main__")
loaded = {{module.partition(".")[0] for module in set(sys.modules) - before}}
sys.exit(" ".join(loaded - needed - sys.stdlib_module_names) or None)
"""
    done = subprocess.run(
        [sys.executable, "-c", code], input=TEXT.encode(), capture_output=True, cwd=tmp_path
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode() == run("predict", MODELS / name, given=TEXT)
    with zipfile.ZipFile(wheel) as files:
        about = files.read(next(n for n in files.namelist() if n.endswith("METADATA"))).decode()
    assert ("Requires-Dist: tokenizers" in about) == (name == "student")


def test_mlflow_serves_an_export(exported):
    import mlflow.pyfunc
    from pandas import DataFrame

    served = mlflow.pyfunc.load_model(str(exported / "student"))
    expected = unrolled.load(MODELS / "student").predict([TEXT])
    assert served.predict(DataFrame({"text": [TEXT]})) == expected


@pytest.mark.parametrize("name", ["student", "tfidf"])
def test_any_damaged_or_missing_file_is_named(exported, tmp_path, name):
    folder = shutil.copytree(exported / name, tmp_path / "copy")
    for path in [*folder.glob("*.json"), *folder.glob("*.onnx")]:
        content = path.read_bytes()
        for damage in (content[: len(content) // 2], b"", None):
            path.unlink() if damage is None else path.write_bytes(damage)
            with pytest.raises(UserError, match=rf"{path.name}: (cannot be read|is damaged)"):
                unrolled.load(folder)
        path.write_bytes(content)
    assert {path.suffix for path in folder.iterdir()} == {".json", ".onnx", ".md", ".whl", ""}


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        ("translator", [], "holds a translation model, which cannot be exported"),
        ("teacher", [], "reads a transformer"),
        ("bilm", [], "holds a bilm model"),
        ("ner", ["--wheel", "json"], "already means something"),
        ("ner", ["--wheel", "tqdm"], "would replace it"),
        ("ner", ["--wheel", "spacy"], "would replace it"),
        ("ner", ["--wheel", "markdown-it-py"], "would replace it"),
        ("ner", ["--wheel", "markdown_it"], "would replace it"),
        ("ner", ["--wheel", "../up"], "cannot name a package"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(tmp_path, model, flags, message):
    with pytest.raises(UserError, match=message):
        run("export", MODELS / model, tmp_path / "out", *flags)
    assert not list(tmp_path.iterdir())


def test_only_an_earlier_export_is_replaced_and_only_by_one_that_passes(tmp_path, monkeypatch):
    out = tmp_path / "out"
    for _ in range(2):
        run("export", MODELS / "ner", out)
    before = {path: path.read_bytes() for path in out.iterdir()}
    monkeypatch.setattr(graph.OnnxGraph, "normalized", lambda self, x, width: x)
    with pytest.raises(UserError, match=r"differ from the model's .* not written"):
        run("export", MODELS / "student", out)
    assert before == {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(UserError, match="holds something other than an export"):
        run("export", MODELS / "ner", tmp_path)
    with pytest.raises(UserError, match="is an export, which can only predict"):
        run("export", out, tmp_path / "again")


def test_exporting_again_keeps_a_users_edits_and_files_and_renews_the_rest(tmp_path):
    card = (out := tmp_path / "out") / "README.md"
    run("export", MODELS / "ner", out)
    edited = card.read_text().replace("## Labels", "For invoices only.\n\n## Labels")
    card.write_text(edited.replace("## Data", "## Our data") + "\n## Contact\n\nAda\n")
    (out / ".git").mkdir()
    for name in ("notes.txt", ".git/HEAD"):
        (out / name).write_text("mine")
    for _ in range(2):
        run("export", MODELS / "moods", out, "--wheel", "my_model")
    run("export", MODELS / "moods", tmp_path / "fresh", "--wheel", "my_model")
    fresh = (tmp_path / "fresh/README.md").read_text().replace("## Data", "## Our data")
    expected = fresh.replace("## Labels", "For invoices only.\n\n## Labels")
    assert card.read_text() == expected + "\n## Contact\n\nAda\n"
    assert (out / "notes.txt").read_text() == (out / ".git/HEAD").read_text() == "mine"
    with zipfile.ZipFile(next(out.glob("*.whl"))) as wheel:
        assert wheel.read("my_model/model/README.md") == card.read_bytes()
        assert "my_model/model/notes.txt" not in wheel.namelist()


@given(*[st.lists(st.sampled_from("abcde"), max_size=8)] * 2, st.integers(0, 8))
def test_a_merge_loses_neither_side(base, new, place):
    assert merged(base, base, new) == new
    assert merged(base, new, base) == new
    both = merged(base, [*base[:place], "mine", *base[place:]], new)
    assert "mine" in both
    assert set(both) >= set(new) - set(base)


@pytest.mark.parametrize("edited", [False, True])
def test_an_older_exports_card_is_set_aside_if_it_was_edited(tmp_path, edited):
    out = shutil.copytree(MODELS / "export", tmp_path / "out")
    if edited:
        (out / "README.md").write_text("Mine.")
    for _ in range(2):
        run("export", MODELS / "ner", out)
    assert [path.read_text() for path in out.glob("README.*.md")] == (["Mine."] if edited else [])


def test_a_newer_model_has_a_higher_version_and_the_same_one_the_same_wheel(tmp_path):
    def version(name, out, *flags):
        run("export", tmp_path / f"results/s/variants/{name}", out, "--wheel", "my_ner", *flags)
        (wheel,) = out.glob("*.whl")
        return parse_wheel_filename(wheel.name)[1]

    for name, finished in (("words", "2026-03-01T23:00:00"), ("spans", "2026-03-02T01:00:00")):
        shutil.copytree(MODELS / name, folder := tmp_path / f"results/s/variants/{name}")
        Results([], details={"task": name}).save(folder)
        record = tmp_path / f"records/s/finetune_variant@{name}.json"
        write_json(record, {"finished": f"{finished}+00:00"})
    one, other = tmp_path / "one", tmp_path / "other"
    first = version("words", one)
    assert Version("1.0+mffffffff") < first == version("words", one) == version("words", other)
    assert first.release == (20260301, 230000, 0)
    assert first < version("spans", other) < version("spans", other, "--int8")
    assert version("spans", other, "--int8") < version("words", other)


def test_the_stage_keeps_an_edited_card_and_is_then_current(project):
    project.set("grid.embeddings", ["random"])
    project.set("variants", {})
    project.set("exports.ner", {})
    project.build(
        *(name for name in project.graph().stages if "bilm" not in name and name != "report")
    )
    card = Path("exports/tiny/ner/README.md")
    edited = card.read_text() + "\nFor invoices only.\n"
    card.unlink()  # as many editors do, which leaves the stage's own copy unchanged
    card.write_text(edited)
    card.with_name(".notes").write_text("mine")
    for int8 in (False, True):
        project.set("exports.ner.int8", int8)
        project.build("export@ner")
        assert card.read_text().endswith("\nFor invoices only.\n")
        assert ("in int8" in card.read_text()) == int8
        assert card.with_name(".notes").read_text() == "mine"
        assert not Ledger(graph := project.graph()).changes(graph.stages["export@ner"])


@pytest.mark.slow
def test_the_stage_exports_the_best_model_with_its_card(project):
    project.set("grid.embeddings", ["random"])
    project.set("variants", {})
    project.set("tasks.ner.training.epochs", 6)
    project.set("exports.ner", {"int8": True})
    text = Path("inputs/names.conll").read_text()
    Path("inputs/names.conll").write_text(text.replace("-LOC", "-<b>[x](y)"))
    project.build(*(stage.name for stage in project.graph().targets()["all"]))
    card = Path("exports/tiny/ner/README.md").read_text()
    scores = Results.load(project.graph().stages["finetune@ner-random-1"].output).scores
    test = next(one.value for one in scores if (one.split, one.metric) == ("test", "f1"))
    assert f"test f1: {test:.2f}" in card
    assert "dev examples" in card
    assert r"\<b\>\[x\](y), PER" in card


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")
def test_the_node_example_gives_our_spans(exported, tmp_path):
    shutil.copy(ROOT / "examples/tag.mjs", tmp_path)
    packages = ["onnxruntime-web", "@huggingface/tokenizers"]
    subprocess.run(["npm", "install", "--prefix", tmp_path, *packages], check=True)
    text = "Bruno Diaz visits New Haven today .\nZoë likes 東 OSLO\n"
    command = ["node", tmp_path / "tag.mjs", exported / "student"]
    printed = subprocess.check_output(command, input=text, text=True)
    expected = run("tag", MODELS / "student", "--input=tokenized", "--format=conll", given=text)
    assert printed.replace("\tE-", "\tI-").replace("\tS-", "\tB-") == expected
