"""Nothing that is scored was learned from: by the task's models, or by pretraining."""

import json
import random
import re
from pathlib import Path

import pytest
from fixtures.data_files import TASKS, conll, jsonl, made_up, stored_sentences

from unrolled.data.dataset import SPLITS
from unrolled.data.examples import Sentence
from unrolled.data.fetch import copy_files
from unrolled.data.same_text import HeldOut, key_of
from unrolled.data.splits import SplitAssignments
from unrolled.errors import UserError
from unrolled.pipeline.records import Ledger
from unrolled.tasks.kind import metric_of, task_kind
from unrolled.tasks.reading.prepare import prepare_task
from unrolled.tasks.task_data import TaskData

DISGUISES = [str, str.upper, str.lower, lambda text: text[:-1] + " !", lambda text: f'"{text}"']


def letters(text):
    return re.sub("[^a-z]", "", text.lower())


@pytest.fixture
def prepared(job, tmp_path):
    """Prepares the files in a folder, again and again with one file of splits."""
    runs = iter(range(1000))

    def prepare(files, kind="tagging", **data):
        for name, content in files.items():
            (tmp_path / "own").mkdir(exist_ok=True)
            (tmp_path / "own" / name).write_text(content)
        raw, made = job(f"raw{next(runs)}"), job(f"made{next(runs)}")
        copy_files(raw, tmp_path / "own")
        settings = task_kind(kind).data(source="own", **data)
        prepare_task(made, raw.output, kind, settings, tmp_path / "splits.json")
        return TaskData(made.output)

    return prepare


class Mix:
    """Files of documents, groups and loose sentences, and who wrote each sentence."""

    def __init__(self, seed):
        self.rng, self.owners, self.said, self.files = random.Random(seed), {}, [], {}

    def sentences(self, owner, count):
        found = [made_up(self.rng) for _ in range(count)]
        self.owners |= dict.fromkeys(map(letters, found), owner)
        self.said += found
        return found + ["Thank you all."] * (self.rng.random() < 0.3)

    def copies(self, count):
        return [self.rng.choice(DISGUISES)(self.rng.choice(self.said)) for _ in range(count)]

    def add(self, name):
        rng, rows, blocks = self.rng, [], []
        for n in range(rng.choice([3, 4, 12, 30])):
            group = f"patient {rng.randrange(15)}" if n == 0 or rng.random() < 0.3 else ""
            text = " ".join(self.sentences(group or f"{name} text {n}", rng.randint(2, 6)))
            rows.append({"text": text, "label": [[0, 4, "X"]], "who": group})
            if not group and rng.random() < 0.2:
                rows.append(rows[-1] | {"text": text.lower()})
        for n in range(rng.choice([0, 2, 11])):
            blocks += ["-DOCSTART-", *self.sentences(f"{name} story {n}", rng.randint(2, 6))]
        loose = [made_up(rng) for _ in range(rng.choice([1, 5, 60]))]
        self.files |= {f"{name}.jsonl": jsonl(rows), f"{name}-loose.conll": conll(loose)}
        if blocks:
            self.files[f"{name}-stories.conll"] = conll(blocks)
        self.files[f"{name}-copies.conll"] = conll(self.copies(rng.choice([1, 20])))


def texts(data):
    return {split: [one.text for one in data.examples(split)] for split in SPLITS}


@pytest.mark.parametrize("seed", range(40))
def test_no_document_group_or_near_copy_is_scored_while_it_is_in_train(prepared, seed):
    mix, data = Mix(seed), {"group_column": "who", "train": "pool*"}
    mix.add("pool1")
    if seed % 4 == 1:
        data["folds"] = 3
    if seed % 4 == 2:
        given = [made_up(mix.rng) for _ in range(5)]
        mix.files["given.conll"], data["test"] = conll(given + mix.copies(5)), "given.conll"
    for name in ("pool2", "pool3"):  # the data grows
        found = prepared(mix.files, **data)
        for fold in found.folds():
            split = {side: set(map(letters, own)) for side, own in texts(fold).items()}
            owners = {side: {mix.owners.get(x, x) for x in own} for side, own in split.items()}
            assert split["train"] and split["test"] and bool(split["dev"]) != ("folds" in data)
            assert not split["dev"] & split["test"]
            for side in ("dev", "test"):
                assert not split[side] & split["train"]
                if side == "dev" or "test" not in data:
                    assert not owners[side] & owners["train"]
        again = prepared({}, **data)
        assert (texts(again), again.about) == (texts(found), found.about)
        mix.add(name)


def test_near_copies_stay_together_and_no_label_is_lost(prepared):
    rng = random.Random(0)
    said = [made_up(rng) for _ in range(100)]
    rows = [
        {"text": f(text), "label": "ab"[n % 2]} for n, text in enumerate(said) for f in DISGUISES
    ]
    split = texts(prepared({"all.jsonl": jsonl(rows)}, "classification"))
    assert [len(split[side]) for side in SPLITS] == [400, 50, 50]
    assert [len(set(map(letters, split[side]))) for side in SPLITS] == [80, 10, 10]


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        ("classification", "text,label,who\n{0},{1},{2}"),
        ("multilabel", "text,labels,who\n{0},{1},{2}"),
        ("entailment", "premise,hypothesis,label,who\n{0},Yes,{1},{2}"),
        ("labelling", 'tokens,tags,who\n"[""{0}"", ""b""]","[""{1}"", ""c""]",{2}'),
        ("translation", "source,target,who\n{0},{0},{2}"),
    ],
)
def test_a_group_goes_to_one_split(prepared, kind, row):
    header, row = row.split("\n")
    rows = [
        row.format(f"{'abcdefghijkl'[n % 12]}x{n}", "NV"[n % 5 > 1], n % 12) for n in range(120)
    ]
    files = {"all.csv": "\n".join([header, *rows])}
    split = texts(prepared(files, kind, group_column="WHO"))
    assert sorted(x for own in split.values() for x in {text[0] for text in own}) == [
        *"abcdefghijkl"
    ]
    with pytest.raises(UserError, match=r"no values under 'whom'.*`group_column`"):
        prepared(files, kind, group_column="whom")


@pytest.mark.parametrize(("count", "whole"), [(1, []), (2, ["test"]), (3, ["dev", "test"])])
def test_few_documents_stay_whole_as_far_as_they_can(prepared, count, whole):
    rng = random.Random(0)
    blocks = [x for _ in range(count) for x in ("-DOCSTART-", *(made_up(rng) for _ in range(50)))]
    data = prepared({"all.conll": conll(blocks)})
    found = {side: {one.document for one in data.examples(side)} for side in SPLITS}
    assert all(found.values())
    assert [side for side in ("dev", "test") if not found[side] & found["train"]] == whole


def test_a_held_out_copy_of_train_stops_being_scored(prepared, tmp_path):
    rng = random.Random(0)
    said, assignments = [made_up(rng) for _ in range(100)], SplitAssignments()
    leaked = [text.upper() for text in said[:4]]
    earlier = {"train": said[:80], "dev": said[80:90], "test": said[90:] + leaked}
    assignments.note({side: [Sentence(x.split()) for x in own] for side, own in earlier.items()})
    assignments.save(tmp_path / "splits.json")
    found = texts(prepared({"all.conll": conll(said + leaked)}))
    assert found == {"train": said[:80] + leaked, "dev": said[80:90], "test": said[90:]}


def test_documents_that_were_split_by_sentence_are_held_out_anew(prepared, tmp_path):
    rng, assignments = random.Random(0), SplitAssignments()
    stories = [[made_up(rng) for _ in range(10)] for _ in range(20)]
    places = {"train": slice(8), "dev": slice(8, 9), "test": slice(9, 10)}
    assignments.note(
        {s: [Sentence(x.split()) for own in stories for x in own[p]] for s, p in places.items()}
    )
    assignments.save(tmp_path / "splits.json")
    data = prepared({"all.conll": conll(x for own in stories for x in ("-DOCSTART-", *own))})
    assert [len(data.examples(side)) for side in SPLITS] == [160, 20, 20]
    assert [len({one.document for one in data.examples(side)}) for side in SPLITS] == [16, 2, 2]


def test_a_test_file_that_is_all_in_train_is_refused(prepared):
    said = [made_up(random.Random(n)) for n in range(30)]
    with pytest.raises(
        UserError, match=r"every test example\. Take them out of the training files"
    ):
        prepared({"a.conll": conll(said), "b.conll": conll(said[:5])}, test="b.conll")


def test_a_published_test_set_stays_whole_and_its_repeats_are_counted(project):
    said, shelf = [made_up(random.Random(n)) for n in range(30)], Path("data/catalog/shelf")
    shelf.mkdir()
    (shelf / "b.conll").write_text(conll([text.upper() for text in said] + ["Then more."]))
    entry = {"title": "Made up", "terms": "None", "citation": "None", "layout": {"test": "b.conll"}}
    (shelf / "dataset.yaml").write_text(json.dumps(entry | {"bundled": ["a.conll", "b.conll"]}))
    (shelf / "a.conll").write_text(conll(said[:20] + [text + " too" for text in said]))
    project.set("datasets", ["shelf"])
    project.set("tasks.ner.data", {"source": "shelf"})
    project.build("prepare@ner")
    data = TaskData(TASKS / "ner")
    repeats = len(set(texts(data)["train"]) & set(said))
    assert data.about["examples"]["test"] == 31
    assert data.about["warnings"]["test sentences that are also in train"] == repeats > 0


def test_tagging_is_scored_on_spans_that_it_cannot_spell(prepared):
    rows = [{"text": f"Bank of w{n}", "label": [[0, 7, "ORG"], [0, 4, "ORG"]]} for n in range(30)]
    data = prepared({"all.jsonl": jsonl(rows)})
    assert {tuple(one.spans) for one in data.examples("train")} == {((0, 2, "ORG"),)}
    test = data.examples("test")
    scores = metric_of("tagging", test, "binary_f1").all_scores([one.spans[:1] for one in test])
    assert (scores["precision"], scores["recall"]) == (100, 50)
    assert scores["proportional_precision"] == 100  # a word in two gold spans counts once


def test_an_edited_file_of_splits_is_noticed(project):
    project.build("prepare@ner")
    path, stage = Path("splits/tiny/ner.json"), project.graph().stages["prepare@ner"]
    assignments, before = json.loads(path.read_text()), texts(TaskData(TASKS / "ner"))
    path.write_bytes(json.dumps(assignments | {"suggested": ["0"]}, indent=4).encode())
    assert not Ledger(project.graph()).changes(stage)
    moved = assignments | {
        "train": assignments["train"][5:],
        "test": assignments["test"] + assignments["train"][:5],
    }
    path.write_text(json.dumps(moved))
    assert Ledger(project.graph()).changes(stage) == ["splits"]
    project.build("prepare@ner")
    assert len(set(texts(TaskData(TASKS / "ner"))["test"]) - set(before["test"])) == 5
    assert not Ledger(project.graph()).changes(stage)
    path.write_text(json.dumps(moved | {"train": assignments["train"]}))
    with pytest.raises(UserError, match=r"ner\.json: has \w+ in train and in test"):
        project.build("prepare@ner")


def test_a_corpus_loses_dev_and_test_and_suggested_labels_leave_it_alone(project):
    rng, labels = random.Random(0), Path("inputs/names.conll")
    said = [made_up(rng) for _ in range(200)]
    Path("inputs/text.txt").write_text("\n".join(text.upper() for text in said))
    labels.write_text(conll(said[:100]))
    project.set("corpora.plain.text", {"source": "text", "format": "lines"})
    project.build("tokenize@plain")
    split = texts(TaskData(TASKS / "ner"))
    kept = [letters(text) for side in SPLITS for text in stored_sentences(side)]
    assert kept == [letters(text) for text in said if text not in split["dev"] + split["test"]]
    assert len(kept) == 180

    assignments = SplitAssignments.load(path := Path("splits/tiny/ner.json"))
    assignments.note_suggested([Sentence(text.split()) for text in said[100:150]])
    assignments.save(path)
    labels.write_text(conll(said[:150]))
    project.build("copy@names", "prepare@ner", "hold_out@ner")
    assert len(TaskData(TASKS / "ner").examples("train")) == 130
    assert "tokenize@plain" not in Ledger(project.graph()).outdated()


def test_held_out_text_is_found_as_brute_force_finds_it():
    rng = random.Random(0)

    def sentence():
        return rng.choices(["a", "bb", "Cc", "dddd", "eeeeeeeeeee"], k=rng.randint(1, 13))

    for _ in range(50):
        held, passage = [sentence() for _ in range(8)], [sentence() for _ in range(12)]
        passage.insert(rng.randrange(12), [word.upper() for word in held[0]] + ["!"])
        runs = {key_of(x[i : i + 10]) for x in held for i in range(len(x) - 9)}
        runs |= {key_of(x) for x in held if len(x) >= 4}
        flat = [(n, word) for n, own in enumerate(passage) for word in own if word != "!"]
        gone = {n for n, own in enumerate(passage) if key_of(own) in map(key_of, held)}
        for part in (flat[i : i + n] for n in range(4, 11) for i in range(len(flat) - n + 1)):
            if key_of(word for _, word in part) in runs:
                gone |= {n for n, _ in part}
        assert HeldOut(held).cleared(passage) == [x for n, x in enumerate(passage) if n not in gone]
