"""An example keeps its side as the data grows, and classes are held out in proportion."""

import json
import shutil
from collections import Counter

from fixtures.samples import FIRST
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.dataset import SPLITS
from unrolled.data.examples import Classified, Sentence
from unrolled.data.splits import SplitAssignments, complete_splits, few_labels, fold_splits
from unrolled.pipeline.run import try_own_files
from unrolled.tasks.entailment.spec import Inference
from unrolled.tasks.task_data import TaskData


def split(train, **options):
    return complete_splits({"train": train, "dev": [], "test": []}, **options)


def places(splits):
    return {(one.document, one.text): side for side in SPLITS for one in splits[side]}


@given(steps=st.lists(st.integers(1, 120), min_size=2, max_size=5), size=st.integers(0, 12))
def test_growth_moves_no_example_and_keeps_a_tenth_held_out(steps, size):
    every = [Sentence([f"w{n}"], document=f"d{n // size}" if size else "") for n in range(700)]
    assignments, known, count = SplitAssignments(), {}, 30
    for step in steps:
        count += step
        splits = split(every[:count], assignments=assignments)
        assert known.items() <= (known := places(splits)).items()
        assert len(known) == count
        assert split(every[:count], assignments=assignments) == splits
        if not size:
            assert all(abs(len(splits[side]) - count / 10) <= 2 for side in ("dev", "test"))


def test_the_first_draw_repeats_though_documents_share_a_sentence():
    train = [
        Sentence([word], document=f"d{n}")
        for n in range(40)
        for word in ("Thanks", f"w{n}", f"v{n}")
    ]
    assignments = SplitAssignments()
    assert (
        split(train, assignments=assignments)
        == split(train)
        == split(train, assignments=assignments)
    )


def test_a_test_set_is_drawn_even_if_everything_was_once_trained_on():
    train, assignments = [Sentence([f"w{n}"]) for n in range(50)], SplitAssignments()
    first = complete_splits(
        {"train": train, "dev": [], "test": [Sentence(["own"])]}, assignments=assignments
    )
    second = split(train, assignments=assignments)
    assert (second["dev"], len(second["test"])) == (first["dev"], 5)


def test_every_class_is_held_out_in_proportion():
    train = [
        Classified([f"w{n}k{k}"], f"c{k}") for k in range(30) for n in range(10 + 30 * (k < 3))
    ]
    assert len({one.label for one in split(train)["dev"]}) < 30
    splits = split(train, stratify=True)
    for side in ("dev", "test"):
        assert Counter(one.label for one in splits[side]) == {
            f"c{k}": 4 if k < 3 else 1 for k in range(30)
        }
    assert len({one.label for one in few_labels(splits, 8, None, True)[0]["dev"]}) == 30
    for fold in fold_splits({"train": train, "dev": [], "test": []}, 3, stratify=True):
        assert len({one.label for one in fold["test"]}) == 30


def test_few_labels_are_nested_and_dev_shrinks_with_them():
    splits = split([Sentence([f"w{n}"]) for n in range(500)])
    (few, rest), (more, _) = (few_labels(splits, None, most) for most in (40, 80))
    assert [len(few[side]) for side in SPLITS] + [len(rest)] == [40, 5, 50, 360]
    assert places(few).items() < places(more).items()


def test_pairs_that_share_a_premise_stay_together():
    train = [Inference([f"p{n}"], [f"h{k}"], f"c{k}") for n in range(50) for k in range(3)]
    folds = fold_splits({"train": train, "dev": [], "test": []}, 3, stratify=True)
    for splits in (split(train, stratify=True), *folds):
        premises = [{pair.premise[0] for pair in splits[side]} for side in SPLITS]
        assert sum(map(len, premises)) == 50


def test_a_project_from_before_the_file_keeps_its_sides_too(project):
    def prepared():
        project.build("copy@names", "prepare@ner")
        data = TaskData(project.root / "data/prepared/tiny/tasks/ner")
        return places({side: data.examples(side) for side in SPLITS})

    def add(start):
        with (project.root / "inputs/names.conll").open("a") as file:
            file.writelines(f"\nName{n}\tB-PER\nsings\tO\n" for n in range(start, start + 200))

    before, path = prepared(), project.root / "splits/tiny/ner.json"
    path.unlink()
    shutil.rmtree(project.root / "results")
    add(0)
    try_own_files(project.graph())
    assert before.items() < (grown := prepared()).items()
    shutil.rmtree(project.root / "data/prepared")  # a clone has the file alone
    add(200)
    assert grown.items() < prepared().items()
    assert "Name0" not in json.dumps(json.loads(path.read_text()))


def test_the_first_format_opens():
    assignments = SplitAssignments.load(FIRST / "sides.json")
    assert [assignments.of(Sentence([word])) for word in "abcd"] == [*SPLITS, None]


def test_folds_spread_a_class_of_three():
    train = [Classified([f"w{n}k{k}"], f"c{k}") for k in range(30) for n in range(3)]
    for fold in fold_splits({"train": train, "dev": [], "test": []}, 4, stratify=True):
        assert max(Counter(one.label for one in fold["test"]).values()) == 1
