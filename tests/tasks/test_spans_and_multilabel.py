"""Spans that overlap, and several labels a text."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from fixtures.commands import run
from fixtures.networks import agree, untrained
from fixtures.tiny_study import needed
from fixtures.tiny_tasks import add_tasks
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import unrolled
from unrolled.data.examples import Categorised, Sentence
from unrolled.data.tags import WordSpan, flattened, in_order, stacked_spans, stacked_tags, to_tags
from unrolled.errors import UserError
from unrolled.nn.biaffine import RULED_OUT, BandedBiaffine
from unrolled.runtime.decoders import Spans, without_clashes
from unrolled.scoring.results import Results
from unrolled.scoring.tuning import label_thresholds
from unrolled.tasks.kind import metric_of
from unrolled.tasks.metric import indicators
from unrolled.tasks.reading.loose_files import LooseFiles

SPANS = st.lists(
    st.builds(
        lambda a, n, x: WordSpan(a, a + n, x),
        st.integers(0, 6),
        st.integers(1, 4),
        st.sampled_from("AB"),
    ),
    unique=True,
    max_size=8,
)
SETS = st.lists(st.lists(st.sampled_from(["a", "b c", "été"]), unique=True).map(sorted), min_size=3)


def read(path, kind=None, **options):
    files = LooseFiles.at([path], kind, options)
    return files.kind, files.examples(), files.warnings()


def clash(a, b):
    return a[:2] == b[:2] or a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end


@given(SPANS)
def test_clashes_are_settled_as_by_brute_force(spans):
    kept = []
    for span in spans:
        kept += [span] * (not any(clash(span, other) for other in kept))
    assert without_clashes({span: -index for index, span in enumerate(spans)}) == kept


@given(SPANS)
def test_nested_spans_come_back_from_stacked_tags_and_from_columns(file, spans):
    nested = in_order(without_clashes(dict.fromkeys(spans, 1)))
    assert set(stacked_spans(stacked_tags(nested, 10))) == set(nested)
    columns = [to_tags([span], 10, "bioes") for span in spans] + [["O"] * 10] * 2
    rows = "".join("\t".join(row) + "\r\n" for row in zip("qrtvwxyzjk", *columns, strict=True))
    assert set(read(file(rows), "spans")[1][0].spans) == set(spans)


@given(SPANS)
def test_overlapping_offsets_are_all_read(file, spans):
    marks = [[3 * start, 3 * end - 1, label] for start, end, label in spans]
    path = file(json.dumps({"text": " ".join(["ab"] * 10), "label": marks}), "a.jsonl")
    assert set(read(path, "spans")[1][0].spans) == set(spans)
    _, (flat,), notes = read(path, "tagging")
    assert set(flat.spans) == set(spans)
    assert len(flattened(flat.spans)) + sum(notes.values()) == len(spans)


def test_the_kind_is_chosen_by_the_labels(file):
    nested = "Mira B-PER|B-ORG\nHolt I-PER|I-ORG\nleft O\n\n" * 3
    assert read(file(nested))[0] == "spans"
    assert read(file(nested), "tagging")[1][0].labels == ["PER", "ORG"]
    assert read(file(nested[:41] + "Oslo B-LOC\n\n" * 99))[0] == "tagging"
    assert read(file("text,label\na,x#y\nb,x\nc,y\n", "a.csv"))[0] == "multilabel"
    assert read(file('text,label\na,"Toys, Games"\nb,C#\nc,Toys\n', "a.csv"))[0] == "classification"
    assert read(file("id,text,x,y\n1,a,0,1\n0,b,1,1\n1,c,0,0\n", "a.csv"))[0] == "multilabel"
    with pytest.raises(UserError, match="same spans in several columns"):
        read(file("Ada B-PER B-PER\nleft O O\n"), "spans")


WRITERS = {
    "list.jsonl": lambda rows: "\n".join(json.dumps({"text": t, "labels": x}) for t, x in rows),
    "cats.jsonl": lambda rows: "\n".join(
        json.dumps({"text": t, "cats": {"no": 0.0} | dict.fromkeys(x, 1.0)}) for t, x in rows
    ),
    "pandas.csv": lambda rows: "text,labels\r\n" + "".join(f'{t},"{x}"\r\n' for t, x in rows),
    "doccano.csv": lambda rows: (
        "\ufefftext;label\n" + "".join(f"{t};{'#'.join(x)}\n" for t, x in rows)
    ),
    "marks.tsv": lambda rows: (
        "text\ta\tb c\tété\n"
        + "".join(
            t + "".join(f"\t{int(k in x)}" for k in ("a", "b c", "été")) + "\n" for t, x in rows
        )
    ),
}


@pytest.mark.parametrize("name", WRITERS)
@given(sets=SETS)
def test_label_sets_are_read_back(file, name, sets):
    rows = [(f"text {index}", labels) for index, labels in enumerate(sets)]
    found = read(file(WRITERS[name](rows), name), "multilabel")[1]
    assert [(one.text, one.labels) for one in found] == rows


def test_a_table_without_a_header_and_a_bad_list(file):
    options = {"columns": ["text", "labels", "id"], "relabel": {0: "joy", 1: None}}
    found = read(file('"Hi" there\t0,1\tx\nNo\t1\ty\n'), "multilabel", **options)[1]
    assert [(one.text, one.labels) for one in found] == [('" Hi " there', ["joy"]), ("No", [])]
    with pytest.raises(UserError, match=r"a\.csv:3: has '\[a b' for its labels"):
        read(file("text,labels\nx,a\ny,[a b\n", "a.csv"), "multilabel")


@given(st.data())
def test_micro_and_macro_f1_are_those_of_scikit_learn(data):
    gold = [["a", "b c", "été"], *data.draw(SETS)]
    found = data.draw(st.permutations(gold))
    texts, labels = ([Categorised(["x"], own) for own in side] for side in (gold, found)), gold[0]
    texts, other = texts
    scores = metric_of("multilabel", texts, "micro_f1").all_scores(found)
    for average in ("micro", "macro"):
        expected = f1_score(indicators(texts, labels), indicators(other, labels), average=average)
        assert scores[f"{average}_f1"] == pytest.approx(100 * expected)


def test_each_label_gets_its_own_threshold_if_dev_has_enough_of_it():
    chances = np.random.default_rng(0).random((4000, 3))
    gold = chances > [0.2, 0.7, 0.9995]
    assert label_thresholds(chances, gold, "macro_f1")[:2] == pytest.approx([0.2, 0.7], abs=0.051)
    assert label_thresholds(chances, gold, "macro_f1")[2] < 0.8
    assert len(set(label_thresholds(chances, gold, "micro_f1"))) == 1


def test_the_band_holds_the_biaffine_scores():
    torch.manual_seed(0)
    layer, (starts, ends), lengths = BandedBiaffine(4, 3, 2), torch.randn(2, 2, 5, 4), [5, 2]
    scores, one = layer(starts, ends, torch.tensor(lengths)).detach(), torch.ones(1)
    for row, at, width, label in product(range(2), range(5), range(3), range(2)):
        expected = RULED_OUT
        if at + width < lengths[row]:
            first, last = torch.cat([starts[row, at], one]), torch.cat([ends[row, at + width], one])
            expected = (first @ layer.weight[label] @ last + layer.widths[width, label]).item()
        assert scores[row, at, width, label] == pytest.approx(expected, abs=1e-5)


def test_spans_cross_only_if_the_training_spans_do(tmp_path):
    scores = np.array([[-9, 3], [-9, 2], [1, -9]], np.float32)
    sentence, crossing = Sentence(list("abc")), [(0, 2, "X"), (1, 3, "X"), (2, 3, "X")]
    assert Spans(["X"], [0.5], True)([sentence], scores)[0][0] == crossing
    assert Spans(["X"], [0.5], False)([sentence], scores)[0][0] == crossing[::2]
    network = untrained(tmp_path, "spans", labels=["X"])
    for spans in (crossing, crossing[::2]):
        network.tune([Sentence(list("abc"), spans)], [sentence])
        assert network.decoder().clashes == (spans == crossing)


def test_a_long_sentence_costs_a_fixed_number_of_scores_a_word(tmp_path):
    network = untrained(tmp_path, "spans", max_width=4, end_size=3)
    assert network.scores([Sentence(["a"] * 20_000)]).shape == (20_000, 8)


@pytest.mark.parametrize(
    ("kind", "model"),
    [("spans", {"max_width": 5, "shortcut": True}), ("spans", {"flat": True}), ("multilabel", {})],
)
def test_both_kinds_export(tmp_path, kind, model):
    untrained(tmp_path, kind, **model)
    agree(tmp_path, unrolled.load(tmp_path / "model")._predictor.scorer)
    original, exported = (
        run("predict", tmp_path / n, given="Ada visits") for n in ("model", "out")
    )
    assert '"label"' in original
    assert [m["label"] for m in next(iter(json.loads(exported).values()))] == [
        m["label"] for m in next(iter(json.loads(original).values()))
    ]


@pytest.mark.slow
def test_a_study_teaches_reports_and_exports_both(project):
    add_tasks(project)
    project.set("tasks.multilabel.tfidf", True)
    project.set("grid", {"tasks": [], "embeddings": [], "seeds": [1]})
    project.set("variants", {})
    for key in ("bilm", "word2vec"):
        project.set(key, {})
    training = {
        "epochs": 20,
        "batch_tokens": 24,
        "learning_rate": 0.02,
        "evaluations_per_epoch": 0.1,
    }
    longer = {"training": training, "model": {"dropout": 0, "word_dropout": 0}}
    kinds, tasks = ("spans", "multilabel"), yaml.safe_load(Path("params.yaml").read_text())["tasks"]
    project.set("tasks", {kind: tasks[kind] | {"calibrate": True} for kind in kinds})
    for kind in kinds:
        run_ = {"task": kind, "embedding": "random", "change": longer}
        project.set(f"variants.wise-{kind}", run_)
        project.set(f"unlabelled.{kind}", {"task": kind})
        project.set(
            f"students.pupil-{kind}",
            run_ | {"teachers": [f"wise-{kind}"], "text": kind, "gold_share": 0},
        )
        project.set(f"audits.check-{kind}", {"task": kind, "embedding": "random", "folds": 2})
    project.build(*needed(project, "report"))
    for kind in kinds:
        assert (
            Results.load(project.root / f"results/tiny/students/pupil-{kind}").scores[0].value > 60
        )
    assert "Labels to check: spans" in (project.root / "reports/tiny/tables.md").read_text()

    spans = "results/tiny/variants/wise-spans"
    assert (
        run("tag", spans, "--format", "conll", given="Ada of Oslo likes Lima.").split()[5]
        == "I-PER|B-LOC"
    )
    for folder in ("variants/wise-multilabel", "baselines/multilabel/runs/tfidf-1"):
        run("export", f"results/tiny/{folder}", "out", "--int8")
        for model in map(unrolled.load, (f"results/tiny/{folder}", "out")):
            both, none = model.classify(["Chen likes Lima", "Chen visits Oslo"])
            assert isinstance(model, unrolled.MultilabelClassifier)
            assert ({one.label for one in both}, none) == ({"good", "near"}, [])
            assert model.rank("Chen likes Oslo", 2)[0].label == "good"
    assert run("classify", "out", given="Chen visits Oslo") == "\t\tChen visits Oslo\n"
    assert run("classify", "out", "--top", 2, given="Chen likes Oslo").startswith("good,near\t")


def test_init_chooses_a_kind_or_proposes_it(project, tmp_path):
    add_tasks(project)
    for file, kind in (("nested.jsonl", "spans"), ("topics.csv", "multilabel")):
        run("init", tmp_path / kind, "--train", f"inputs/more/{file}")
        written = yaml.safe_load((tmp_path / kind / "params.yaml").read_text())
        assert written["tasks"][kind]["kind"] == kind
        assert [written["audits"]["train"]["task"]] == list(written["exports"]) == [kind]
    said = project.run(
        "unrolled",
        "init",
        tmp_path / "flat",
        "--task",
        "ner",
        "--train",
        "inputs/more/nested.jsonl",
    )
    assert "use --task spans" in said
