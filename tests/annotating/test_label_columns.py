"""From a table of classes to a project and its scores."""

import yaml
from fixtures.commands import run
from fixtures.data_files import read
from fixtures.suggestions import corrected, suggested

from unrolled.tasks.reading.loose_files import LooseFiles


def test_one_number_is_one_class_in_all_of_a_tasks_files(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,1\nb,0\n")
    (tmp_path / "b.jsonl").write_text('{"text": "c", "label": 1.0}\n')
    found, notes = read(tmp_path)
    assert [one.label for one in found] == ["1", "0", "1"]
    assert notes == {"labels written 1.0 that were read as 1": 1}


def test_a_round_is_read_beside_files_of_a_named_format(tmp_path):
    suggested(tmp_path, "tagging", {"Ada left": ["X"]})
    (tmp_path / "a.conll").write_text("Eve B-Y\ncame O\n")
    paths = [tmp_path / "a.conll", corrected(tmp_path, "doccano.jsonl")]
    found = LooseFiles.at(paths, "tagging", {"format": "conll"}).examples()
    assert [one.labels for one in found] == [["Y"], ["X"]]


def test_an_empty_brat_file_was_never_opened(tmp_path):
    for name, marks in {"a": "T1\tX 0 3\tAda\n", "b": "", "c": "# none\n"}.items():
        (tmp_path / f"{name}.txt").write_text(f"Ada saw {name}")
        (tmp_path / f"{name}.ann").write_text(marks)
    assert [one.words[-1] for one in read(tmp_path)[0]] == ["a", "c"]


def test_init_chooses_by_macro_f1_if_the_classes_are_imbalanced(tmp_path, file):
    for every, metric in ((20, "macro_f1"), (2, None)):
        rows = "".join(f"order {n} came,{'fine' if n % every else 'lost'}\n" for n in range(100))
        run("init", tmp_path / str(every), "--train", file(f"text,label\n{rows}", "a.csv"))
        written = yaml.safe_load((tmp_path / str(every) / "params.yaml").read_text())
        assert written["tasks"]["classification"].get("metric") == metric
