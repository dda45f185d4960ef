"""Back-translation, on a made-up pair of languages whose true translations are known."""

import random

import pytest
import yaml
from fixtures.tiny_study import PARAMETERS, Project

from unrolled.errors import UserError
from unrolled.storage import read_json, read_jsonl, write_jsonl
from unrolled.tasks.picking import by_chance
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.translation.model import n_best
from unrolled.teaching import back_translation

pytestmark = pytest.mark.xdist_group("back-translation")
WORDS = {"ba": "un", "ko": "deux", "mi": "trois", "su": "l'un", "te": "cinq,", "yo": "six"}
STUDY = """
corpora: {}
word2vec: {}
bilm: {}
files: {pairs: inputs/pairs.tsv, raw: inputs/raw.txt}
tasks:
  translation:
    kind: translation
    data: {source: pairs, source_pieces: 330, target_pieces: 330, max_length: 20}
    model: {hidden: 24, piece_size: 24, dropout: 0}
    training: {epochs: 9, batch_tokens: 128, learning_rate: 0.02, evaluations_per_epoch: 0.01}
    decoding: {beam: 1}
    fractions: [0.5]
grid: {tasks: [], embeddings: [], seeds: [1]}
variants:
  plain:
    {task: translation, embedding: random, system: random, change: &short {training: {epochs: 1}}}
unlabelled:
  targets: {task: translation, text: {source: raw, format: lines}}
back_translated:
  back: {task: translation, embedding: random, text: targets, change: *short}
"""


def translated(source):
    return " ".join(WORDS[word] for word in source.split())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project, draw = Project.create(tmp_path_factory.mktemp("back") / "project"), random.Random(0)
    sources = list({" ".join(draw.sample(list(WORDS), 4)): None for _ in range(900)})
    rows = "".join(f"{source}\t{translated(source)}\n" for source in sources[:300])
    (project.root / "inputs/pairs.tsv").write_text("source\ttarget\n" + rows)
    raw = [*map(translated, sources[200:]), "six " * 30]
    (project.root / "inputs/raw.txt").write_text("\n".join(raw))
    (project.root / "params.yaml").write_text(yaml.safe_dump(PARAMETERS | yaml.safe_load(STUDY)))
    project.build(*project.graph().stages)
    return project


@pytest.fixture
def copy(study, tmp_path):
    return study.copy(tmp_path / "copy")


def synthetic(project):
    files = sorted((project.root / "results/tiny/synthetic/back").rglob("*.jsonl"))
    return [row for file in files for row in read_jsonl(file)]


def test_true_targets_get_made_up_sources_and_dev_and_test_stay_out(study):
    data, pairs = TaskData(study.root / "data/prepared/tiny/tasks/translation"), synthetic(study)
    held = {pair.target for split in ("dev", "test") for pair in data.examples(split)}
    raw = set((study.root / "inputs/raw.txt").read_text().splitlines()[:-1])
    own = {pair.target for pair in data.examples("train")}
    targets = {pair["target"] for pair in pairs}
    assert raw & held
    assert raw - held < targets <= (raw | own) - held
    right = [
        translated(p["source"]) == p["target"]
        for p in pairs
        if set(p["source"].split()) <= set(WORDS)
    ]
    assert sum(right) > 0.8 * len(pairs)


def test_the_sources_that_a_fraction_leaves_out_are_never_read(study, copy):
    path = copy.root / "data/prepared/tiny/tasks/translation/train.jsonl"
    rows = read_jsonl(path)
    kept = set(by_chance(rows, 0.5, 1, False))
    write_jsonl(path, [r if i in kept else r | {"source": "yo"} for i, r in enumerate(rows)])
    copy.build("back_translate@back", "finetune_back_translated@back", force=True)
    weights = "results/tiny/back_translated/back/weights.safetensors"
    assert (copy.root / weights).read_bytes() == (study.root / weights).read_bytes()


def test_a_kill_while_translating_changes_nothing(study, copy, monkeypatch):
    calls = []

    def dying(*arguments):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return n_best(*arguments)

    monkeypatch.setattr(back_translation, "n_best", dying)
    with pytest.raises(KeyboardInterrupt):
        copy.build("back_translate@back", force=True)
    copy.build("back_translate@back", force=True)
    assert synthetic(copy) == synthetic(study)


def test_the_pairs_help_and_the_report_says_what_they_are(study):
    test = {r["system"]: float(r["value"]) for r in study.scores() if r["metric"] == "chrf"}
    assert test["back"] > test["random"] + 5
    page = (study.root / "reports/tiny/tables.md").read_text()
    assert "## Too few runs to tell whether back-translation pays" in page
    assert "pairs whose sources a model wrote" in page
    assert "teacher" not in page


def test_without_raw_text_it_is_the_plain_translator(copy):
    copy.set("tasks.translation.fractions", [1])
    copy.set("unlabelled.targets.text", [])
    runs = ["finetune_variant@plain", "back_translate@back", "finetune_back_translated@back"]
    copy.build("gather_text@targets", *runs)
    plain, back = (
        (copy.root / "results/tiny" / folder / "weights.safetensors").read_bytes()
        for folder in ("variants/plain", "back_translated/back")
    )
    assert plain == back
    about = read_json(copy.root / "results/tiny/synthetic/back/synthetic.json")
    assert about["runs"] == {"1": {"pairs": 0, "chunks": []}}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("back_translated.back.text", "target", "targets"),
        ("unlabelled.targets.variations", 2, "only for classification"),
        (
            "students.pupil",
            {
                "task": "translation",
                "embedding": "random",
                "teachers": ["plain"],
                "text": "targets",
            },
            "Or see `back_translated`",
        ),
    ],
)
def test_what_cannot_work_is_refused(copy, key, value, message):
    copy.set(key, value)
    with pytest.raises(UserError, match=message):
        copy.graph()
