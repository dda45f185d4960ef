"""A tiny study with a ladder, ensembles, rescoring and samples, and the translate command."""

import json
import re
from contextlib import chdir

import pytest
import yaml
from fixtures.tiny_study import PARAMETERS, TRANSLATION_STAGES, Project
from typer.testing import CliRunner

from unrolled.cli import app
from unrolled.errors import UserError
from unrolled.storage import read_jsonl, write_jsonl
from unrolled.tasks.translation.rescoring import read_nbest

pytestmark = pytest.mark.xdist_group("translation study")
STUDY = """
corpora: {plain: {text: {source: pairs, train: all.fr, format: tokenized}}}
word2vec: {}
bilm: {}
tasks:
  translation:
    kind: translation
    data: {source: pairs, train: [all.en, all.fr], source_pieces: 340}
    model: {hidden: 16, piece_size: 16}
    training: {epochs: 8, batch_tokens: 64, learning_rate: 0.01, evaluations_per_epoch: 0.2}
    decoding: {beam: 2}
    metric: chrf
grid: {tasks: [], embeddings: [], seeds: [1]}
variants:
  plain: {task: translation, embedding: random, change: {model: {attention: none}}}
  translator: {task: translation, embedding: random}
report:
  ladders: {translation: {translator: plain}}
  lengths: {translation: [plain, translator]}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("translation") / "project")
    content = PARAMETERS | TRANSLATION_STAGES | yaml.safe_load(STUDY)
    (project.root / "params.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    project.set("ensembles.mixed", {"task": "translation", "of": ["translator", "plain"]})
    project.build(*project.graph().stages)
    return project


@pytest.fixture
def copy(study, tmp_path):
    return study.copy(tmp_path / "copy")


def scores(project):
    rows = (row for row in project.scores() if row["metric"] == "chrf")
    return {(row["system"], row["split"]): float(row["value"]) for row in rows}


def translate(study, *arguments, text=None):
    with chdir(study.root / "results/tiny/variants"):
        return (
            CliRunner().invoke(app, ["translate", *arguments], text, catch_exceptions=False).stdout
        )


def test_the_report_has_every_part(study):
    folder, found = study.root / "reports/tiny", scores(study)
    page = (folder / "tables.md").read_text()
    gain = found["translator", "test"] - found["plain", "test"]
    row = re.search(r"\| translator \| plain \| attention: multiplicative \|.*", page)[0]
    assert f"| {gain:+.1f} [" in row
    assert all(f"| {name}" in page for name in ("twice-beam1 | 2 | 1", "mixed-beam5", "own-oracle"))
    assert all((folder / name).exists() for name in re.findall(r"\]\((.*?)\)", page))
    assert "(lengths-translation.png)" in page
    assert "the nearest summary has the same meaning" in page
    whole = (folder / "report.html").read_text()
    assert "<th>red &lt;b&gt; a|b $x^$</th>" in whole
    assert len(re.findall(r'base64,[^"]+" alt="(Attention maps|The encoder)', whole)) == 2
    assert not [*folder.glob("*-inside.*")]
    assert r"red \<b" not in page


def test_ensembles_and_lists_start_from_the_single_model(study):
    found = scores(study)
    for split in ("dev", "test"):
        assert (
            found["twice-beam2", split] == found["translator", split] == found["own-first", split]
        )
        assert found["own-first", split] < found["own-oracle", split] >= found["own-both", split]
    assert found["own-first", "dev"] <= found["own-both", "dev"]


def test_another_systems_lists_are_rescored_without_the_test_references(copy):
    data = copy.root / "data/prepared/tiny/tasks/translation"
    for split in ("dev", "test"):
        lines = [
            f"{index} ||| {text} ||| f= 0 ||| {score}\n"
            for index, row in enumerate(read_jsonl(data / f"{split}.jsonl"))
            for text, score in (("bleu bleu zzz", -1), (row["target"], -2))
        ]
        (copy.root / f"inputs/{split}.nbest").write_text("".join(lines))
    copy.set("files.theirs", "inputs")
    copy.set("rescoring.own.lists", {"source": "theirs", "dev": "dev.nbest", "test": "test.nbest"})
    references = [row["target"] for row in read_jsonl(data / "test.jsonl")]
    write_jsonl(
        data / "test.jsonl", [r | {"target": "zzz"} for r in read_jsonl(data / "test.jsonl")]
    )
    copy.build("copy@theirs", "rescore@own")
    rows = read_jsonl(copy.root / "results/tiny/rescoring/own/runs/own-both-1/test.jsonl")
    assert [row["predicted"] for row in rows] == references


def test_models_with_other_subwords_are_refused(copy):
    settings = yaml.safe_load(STUDY)["tasks"]["translation"] | {"training": {"epochs": 0.1}}
    copy.set("tasks.other", settings)
    copy.set("tasks.other.data.target_pieces", 300)
    copy.set("variants.plain.task", "other")
    copy.set("report", {})
    copy.build("prepare@other", "finetune_variant@plain")
    with pytest.raises(UserError, match=r"plain: writes other subwords than .*translator"):
        copy.build("run_ensemble@mixed")


def test_a_right_to_left_model_rescores_but_joins_no_ensemble(copy):
    copy.set("variants.plain.change.model.right_to_left", True)
    copy.build("finetune_variant@plain", "rescore@own")
    with pytest.raises(UserError, match=r"plain: writes in the other direction.*`rescoring`"):
        copy.build("run_ensemble@mixed")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("ensembles.twice.of", ["translater"], "Did you mean 'translator'"),
        ("rescoring.own.lists", "plane", "Did you mean 'plain'"),
        ("rescoring.own.language_model", "kn", "Did you mean 'kn2'"),
        ("variants.translator.change", {"refit": True}, "refitted on dev"),
        ("probes.translators.inside.attention", "plain", "no attention to draw"),
        ("report.ladders.translation", {"plain": "none"}, "defines no 'none'"),
        ("tasks.translation.model.shared", True, "Set `bidirectional: false`"),
        ("tasks.translation.model.input_feeding", True, "nothing to feed"),
    ],
)
def test_bad_settings_are_refused_by_line(study, project, key, value, message):
    (project.root / "params.yaml").write_bytes((study.root / "params.yaml").read_bytes())
    project.set(key, value)
    with pytest.raises(UserError, match=rf"params.yaml:\d+.*{message}"):
        project.graph()


def test_the_command_writes_what_the_study_scored(study):
    rows = read_jsonl(study.root / "results/tiny/ensembles/mixed/test.jsonl")
    text = "".join(f"{row['source']}\r\n" for row in rows)
    printed = translate(study, "translator", "--with", "plain", "--beam", "5", text=text)
    assert printed.splitlines() == [row["predicted"] for row in rows]


def test_odd_lines_get_one_output_each(study, file):
    lines = [
        "",
        "red",
        " \t",
        "東京 👩‍👧",
        "red\u2028blue\x85grey\rred",
        "blue " * 600,
        "\u200b",
        "",
    ]
    text = "".join(f"{line}\n" for line in lines)
    plain = translate(study, "translator", text=text).splitlines()
    assert len(plain) == len(lines)
    assert plain[0] == plain[2] == plain[-1] == "" != plain[1]
    lists = read_nbest(file(translate(study, "translator", "--n-best", "2", text=text)), len(lines))
    assert [own[0].text for own in lists] == plain
    row = json.loads(translate(study, "translator", "--json", "--n-best", "2", text="red"))
    assert [one["text"] for one in row["translations"]] == [one.text for one in lists[1]]
