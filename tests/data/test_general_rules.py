"""Files that no reader was written for, and refusals whose advice leads somewhere."""

import json
import re
import zipfile

import pyarrow as pa
import pytest
from fixtures.data_files import jsonl
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from unrolled.errors import UserError
from unrolled.project.own_data import OwnData
from unrolled.tasks.reading.inspection import inspections
from unrolled.tasks.reading.loose_files import LooseFiles

GOLD = [
    (["Bo", "Lind", "left", "Graz"], [(0, 2, "PER"), (3, 4, "LOC")]),
    (["We", "like", "New", "Haven", "now"], [(2, 4, "LOC")]),
    (["Ask", "Chen"], [(1, 2, "PER")]),
    (["Nobody", "came", "today"], []),
]
TEXTS = [
    ("my card is lost", "card"),
    ("send some money", "pay"),
    ("the card broke", "card"),
    ("pay my rent", "pay"),
]


def tags(words, spans):
    found = ["O"] * len(words)
    for start, end, label in spans:
        found[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return found


def in_characters(words, spans):
    return [(len(" ".join([*words[:a], ""])), len(" ".join(words[:b])), x) for a, b, x in spans]


def spans_of(*paths, kind=None, **options):
    return [(one.words, one.spans) for one in LooseFiles.at(paths, kind, options).examples()]


def classes_of(*paths, kind=None, **options):
    return sorted((one.text, one.label) for one in LooseFiles.at(paths, kind, options).examples())


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


SHAPES = [
    lambda a, b, x: [a, b, x],
    lambda a, b, x: [x, a, b],
    lambda a, b, x: {"BeginOffset": a, "EndOffset": b, "Type": x},
    lambda a, b, x: {"start_char": a, "end_char": b, "entity_type": x},
    lambda a, b, x: {"offset": a, "length": b - a, "category": x},
    lambda a, b, x: {"startPos": a, "endPos": b, "entity": x},
    lambda a, b, x: {"span": [a, b], "class": x},
    lambda a, b, x: {"points": [{"start": a, "end": b}], "label": [x]},
]
BOXES = [
    jsonl,
    json.dumps,
    lambda rows: json.dumps({"classes": ["PER"], "items": rows}, indent=1),
    lambda rows: json.dumps({"assets": {"types": [{"name": "PER"}], "utterances": rows}}),
    lambda rows: json.dumps({f"id{n}": row for n, row in enumerate(rows)}),
    lambda rows: json.dumps({"all": [None, *([row.pop("text"), row] for row in rows)]}),
]


@settings(max_examples=150)
@given(
    st.sampled_from(SHAPES),
    st.sampled_from(BOXES),
    st.sampled_from([(0, 0), (0, -1), (1, 0), (1, 1)]),
    st.booleans(),
)
def test_any_names_any_box_and_any_way_of_counting(file, shape, box, shift, by_word):
    rows, (first, last) = [], (0, -bool(shift[1])) if by_word else shift
    for words, spans in GOLD:
        marks = spans if by_word else in_characters(words, spans)
        entities = [shape(start + first, end + last, label) for start, end, label in marks]
        rows.append({"text": " ".join(words), "entities": entities})
    assert spans_of(file(box(rows), "any.json")) == GOLD


@pytest.mark.parametrize("last", [0, 1])
def test_offsets_into_a_list_of_words(file, last):
    rows = [{"tokenized_text": w, "ner": [[a, b - last, x] for a, b, x in s]} for w, s in GOLD]
    assert spans_of(file(json.dumps(rows))) == GOLD


def test_spans_by_type_and_text_include_their_ends_where_the_text_says_so(file):
    rows = [
        {"text": "王明在南京。", "label": {"name": {"王明": [[0, 1]]}, "city": {"南京": [[3, 4]]}}}
    ]
    assert spans_of(file(jsonl(rows)))[0][1] == [(0, 2, "name"), (3, 5, "city")]


def test_a_quote_settles_a_span_whose_tool_counts_punctuation_as_words(file):
    spans = [{"start": 3, "stop": 4, "entity": "LOC", "text": "new haven"}]
    rows = [{"text": "well, to new haven?", "entities": spans}]
    rows += [
        {"text": f"go to {x}", "entities": [spans[0] | {"start": 2, "stop": 2, "text": x}]}
        for x in ("graz", "lima")
    ]
    assert spans_of(file(jsonl(rows)))[0][1] == [(3, 5, "LOC")]


def test_a_particle_of_one_syllable_is_not_taken_for_an_inclusive_end(file):
    rows = [{"text": "최민이 대구로 갔다", "label": [[0, 2, "PS"], [4, 6, "LC"]]}]
    assert spans_of(file(jsonl(rows)))[0][1] == [(0, 2, "PS"), (3, 5, "LC")]


def test_one_empty_span_among_many_is_an_error(file):
    rows = [{"text": f"Ada left {n}", "label": [[0, 3 * bool(n), "PER"]]} for n in range(30)]
    with pytest.raises(UserError, match=":1: the span 0:0"):
        spans_of(file(jsonl(rows)))


@pytest.mark.parametrize(
    "line",
    [
        lambda w, s: f"{' '.join(w)}\t{' '.join(tags(w, s))}",
        lambda w, s: f"7;{' '.join(tags(w, s))};{' '.join(w)}",
        lambda w, s: json.dumps({"sentence": w, "slots": tags(w, s)}),
        lambda w, s: json.dumps({"tokens": w, "ner_tags": [tag[2:] or tag for tag in tags(w, s)]}),
    ],
)
def test_words_and_tags_in_two_cells(file, line):
    assert spans_of(file("".join(f"{line(*one)}\n" for one in GOLD)), kind="tagging") == GOLD


@pytest.mark.parametrize(
    "form", ["[{x}]{t}[/{x}]", "<{x}>{t}</{x}>", '<NE TYPE="{x}">{t}</NE>', "[{t}]({x})"]
)
def test_spans_marked_inside_their_text(file, form):
    lines = []
    for words, spans in GOLD:
        text = " ".join(words)
        for a, b, label in reversed(in_characters(words, spans)):
            text = text[:a] + form.format(x=label, t=text[a:b]) + text[b:]
        lines.append(text)
    assert spans_of(file("\n".join(lines))) == GOLD


def test_links_and_styles_are_no_labels(file):
    path = file("See [the map](https://example.org/m) now.\nIt is <b>bold</b> and [i]odd[/i].\n")
    assert LooseFiles.at([path], None, {}).kind == "text"


def test_rasas_yaml_has_spans_and_intents(file):
    examples = '    - go to [Graz](LOC)\n    - go by [Lima]{"entity": "LOC"}\n'
    other = "- intent: stop\n  examples: |\n    - stop\n- synonym: Graz\n  examples: |\n    - G\n"
    path = file(f"nlu:\n- intent: go\n  examples: |\n{examples}{other}", "nlu.yml")
    assert [spans for _, spans in spans_of(path)] == [[(2, 3, "LOC")], [(2, 3, "LOC")], []]
    assert [label for _, label in classes_of(path, kind="classification")] == ["go", "go", "stop"]


def test_types_with_no_prefix_beside_the_sentences_numbers(file):
    rows = [
        f"{n},{w},{t[2:] or t}"
        for n, one in enumerate(GOLD)
        for w, t in zip(one[0], tags(*one), strict=True)
    ]
    assert (
        spans_of(file("\n".join(["Sentence #,Word,Tag", *rows]), "a.csv"), kind="tagging") == GOLD
    )


def test_an_annotators_initial_is_no_column_of_tags(file):
    blocks = (
        "".join(f"{w}\t{t}\ts\n" for w, t in zip(one[0], tags(*one), strict=True)) for one in GOLD
    )
    assert spans_of(file("\n".join(blocks))) == GOLD


def test_words_tags_and_classes_in_files_of_their_own(tmp_path):
    files = {
        "a.words": [" ".join(w) for w, _ in GOLD],
        "a.tags": [" ".join(tags(*x)) for x in GOLD],
    }
    files["intents"] = ["tell", "tell", "ask", "ask"]
    written(tmp_path, {name: "\n".join(lines) for name, lines in files.items()})
    assert spans_of(tmp_path) == spans_of(tmp_path / "a.tags", tmp_path / "a.words") == GOLD
    wanted = sorted(zip(files["a.words"], files["intents"], strict=True))
    assert classes_of(tmp_path, kind="classification") == wanted
    assert classes_of(tmp_path / "a.words", tmp_path / "intents") == wanted
    (tmp_path / "a.words").write_text("\n".join(files["a.words"]).replace("Ask ", ""))
    with pytest.raises(UserError, match=r"a\.tags:3: has 1 words but 2 tags"):
        spans_of(tmp_path)


def test_a_folder_for_each_class(tmp_path, project):
    files = {
        f"{label}/{n}.txt": f"{text}\n{n}" for n in range(30) for text, label in [TEXTS[n % 4]]
    }
    folder = written(tmp_path / "classes", files | {"README": "About these."})
    assert classes_of(folder) == sorted(
        (" ".join(t.split()), name.partition("/")[0]) for name, t in files.items()
    )
    (shown,) = inspections([folder], None, {})
    assert shown["warnings"]["files left out for lying outside the classes' folders"] == 1
    project.set("files.classes", str(folder))
    project.set("tasks.topic", {"kind": "classification", "data": {"source": "classes"}})
    project.build("prepare@topic")
    about = json.loads((project.root / "data/prepared/tiny/tasks/topic/data.json").read_text())
    assert sum(about["examples"].values()) == 30


def test_two_sides_of_a_translation_in_two_folders_are_no_classes(tmp_path):
    written(
        tmp_path,
        {"en/a.txt": "the red door\na blue car", "fr/a.txt": "la porte rouge\nune voiture bleue"},
    )
    assert (
        LooseFiles.at([tmp_path / "en/a.txt", tmp_path / "fr/a.txt"], None, {}).kind
        == "translation"
    )


def test_the_folders_of_train_and_test_are_not_pooled(tmp_path):
    names = (
        f"{split}/{label}/{n}.txt"
        for split in ("train", "test")
        for n, (_, label) in enumerate(TEXTS)
    )
    folder = written(tmp_path, {name: f"text of {name}" for name in names})
    with pytest.raises(UserError, match="looks like held-out data"):
        OwnData.read({"train": [folder], "dev": [], "test": [], "text": []}, None, {})


@pytest.mark.parametrize("sequence", ["Sequence", "List", None])
def test_parquet_has_its_labels_names(tmp_path, sequence):
    def write(columns, features):
        about = {"huggingface": json.dumps({"info": {"features": features}})}
        parquet.write_table(pa.table(columns, metadata=about), tmp_path / "train.parquet")
        return tmp_path / "train.parquet"

    names = ["O", "B-LOC", "B-PER", "I-LOC", "I-PER"]
    label = {"_type": "ClassLabel", "names": names}
    columns = {
        "tokens": [w for w, _ in GOLD],
        "ner_tags": [[*map(names.index, tags(*x))] for x in GOLD],
    }
    feature = {"_type": sequence, "feature": label} if sequence else [label]
    assert spans_of(write(columns, {"ner_tags": feature})) == GOLD
    columns = {"text": [text for text, _ in TEXTS] + ["unseen"], "label": [0, 1, 0, 1, -1]}
    path = write(columns, {"label": label | {"names": ["card", "pay"]}})
    assert classes_of(path) == sorted(TEXTS)
    assert next(inspections([path], "text", {}))["sentences"] == 5


def test_a_chat_gives_the_last_question_and_its_answer(file):
    roles = ("system", "user", "assistant")
    turns = (zip(roles, ("Classify.", *pair), strict=True) for pair in TEXTS)
    rows = [{"messages": [{"role": role, "content": said} for role, said in own]} for own in turns]
    assert classes_of(file(jsonl(rows))) == sorted(TEXTS)


def test_relabel_renames_and_removes_types_of_span(file):
    path = file(jsonl({"tokens": words, "tags": tags(words, spans)} for words, spans in GOLD))
    found = [spans for _, spans in spans_of(path, relabel={"PER": "NAME", "LOC": None})]
    assert found == [[(0, 2, "NAME")], [], [(1, 2, "NAME")], []]


def docx(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", "<w:t>We met Ada.</w:t>")


def as_plain_text(path, message):
    assert "plain text" in message
    path.with_suffix(".txt").write_text("We met Ada.")
    return [path.with_suffix(".txt")], {}


def with_columns(path, message):
    assert "`languages`" not in message
    keys = re.findall(r"`(\w+_column)`", message)
    return [path], {key: {"text_column": "phrase", "label_column": "kind"}[key] for key in keys}


def with_languages(path, message):
    assert "languages" in message
    return [path], {"languages": ["en", "de"]}


def with_one_list(path, message):
    assert "Save each one" in message
    name = re.search(r"\((\w+),", message)[1]
    path.write_text(json.dumps(json.loads(path.read_text())[name]))
    return [path], {}


def with_words(path, message):
    assert "file that has their words" in message
    path.with_name("words").write_text("Ada left\nsee Graz\n")
    return [path, path.with_name("words")], {}


def with_pairs(path, message):
    path.write_text(re.search(r"Write a span as (\S+),", message)[1] + " left\n")
    return [path], {}


MAIL = "From: a@example.org\nContent-Transfer-Encoding: base64\n\nV2UgbWV0\n"


@pytest.mark.parametrize(
    ("name", "content", "named", "follow"),
    [
        ("page", "<!doctype html>\n<p>We met Ada.</p>", "HTML", as_plain_text),
        ("part.html", "<p>We met Ada.</p>", "HTML", as_plain_text),
        ("mail", MAIL, "email", as_plain_text),
        ("letter.docx", docx, "Word", as_plain_text),
        ("notes", "{\\rtf1 We met Ada.}", "RTF", as_plain_text),
        (
            "a.csv",
            "id;kind;phrase\n1;go;to Graz\n2;stop;now\n3;go;to Lima\n",
            "header",
            with_columns,
        ),
        (
            "a.csv",
            "phrase,kind\nwe go to Graz by the train,go\nplease do stop all of it now,end\n",
            "header",
            with_columns,
        ),
        ("a.tsv", "en\tde\tfr\nred\trot\trouge\n", "3 columns", with_languages),
        ("a.json", json.dumps({"train": TEXTS, "test": TEXTS}), "several lists", with_one_list),
        ("tags", "B-PER O\nO B-LOC\n", "tags alone", with_words),
        ("a.txt", "[PER]Ada [LOC]Graz[/PER][/LOC]\n", "markup", with_pairs),
    ],
)
def test_the_advice_in_a_refusal_gets_further(tmp_path, name, content, named, follow):
    path = tmp_path / name
    content(path) if callable(content) else path.write_text(content)
    with pytest.raises(UserError, match=named) as refusal:
        next(inspections([path], None, {}))
    paths, options = follow(path, str(refusal.value))
    assert next(inspections(paths, None, options))["tokens"] > 0


@pytest.mark.parametrize(
    "content",
    ["id,text\n1,We met Ada\n2,Bo left\n", "17\tWe met Ada\n18\tBo left\n", "Ada left\tB-PER O\n"],
)
def test_nothing_is_a_translation_for_want_of_another_kind(file, content):
    assert LooseFiles.at([file(content, "b.csv")], None, {}).kind != "translation"
