"""BLEU in any script, against sacreBLEU when it is told the tokenizer."""

from pathlib import Path

import numpy as np
import pytest
import sacrebleu

from unrolled.scoring.bootstrap import scores_of
from unrolled.tasks.kind import metric_of
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.translation.parallel import Pair

TARGETS = [
    ("zh", ["我们明天坐火车去上海。", "请用 Python 3 打开 config.yaml 文件。"]),
    ("zh", ["我們明天坐火車去臺北。", "她在「の」字旁邊畫了一個圈。"]),
    ("char", ["私は明日東京へ行きます。", "コーヒーを二杯ください。"]),
    ("char", ["나는 내일 서울에 간다.", "커피 두 잔 주세요."]),
    ("char", ["พรุ่งนี้ฉันจะไปกรุงเทพ", "ขอกาแฟสองแก้ว"]),
    ("char", ["ខ្ញុំទៅផ្សារថ្ងៃស្អែក", "សូមអរគុណច្រើន"]),
    ("13a", ["We take the train to Shanghai (上海) tomorrow.", "Two cups of coffee, please."]),
    ("13a", ["Wir fahren morgen früh nach Köln.", "Мы завтра едем в Казань на поезде."]),
]


@pytest.mark.parametrize(("tokenizer", "targets"), TARGETS)
def test_bleu_takes_the_tokenizer_of_the_targets_script(tokenizer, targets):
    metric = metric_of("translation", [Pair("source", target) for target in targets], "bleu")
    assert metric.score(targets) == pytest.approx(100)
    assert f"tok:{tokenizer}|" in metric.notes[0]
    outputs = [target[:3] + target[5:] for target in targets]
    expected = sacrebleu.corpus_bleu(outputs, [targets], tokenize=tokenizer).score
    assert 0 < expected < 100
    assert metric.score(outputs) == pytest.approx(expected)
    sums = np.sum(metric.counts(outputs), 0, keepdims=True, dtype=float)
    assert scores_of("bleu", sums)[0] == pytest.approx(expected)


def test_prepared_data_names_a_tokenizer_only_if_it_is_not_the_usual(project):
    rows = "".join(f"I have {n} books.\t我有{n}本书。\n" for n in range(40))
    Path("inputs/books.tsv").write_text(f"en\tzh\n{rows}", "utf-8")
    project.set("files.books", "inputs/books.tsv")
    for task, languages in (("to", ["en", "zh"]), ("from", ["zh", "en"])):
        data = {"source": "books", "languages": languages, "source_pieces": 300}
        project.set(f"tasks.{task}", {"kind": "translation", "data": data})
    project.build("copy@books", "prepare@to", "prepare@from")
    to, back = (TaskData(Path("data/prepared/tiny/tasks", t)).about for t in ("to", "from"))
    assert "tokenizer `zh`" in str(to["warnings"])
    assert "tokenizer" not in str(back["warnings"])
