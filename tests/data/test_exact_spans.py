"""A span is its characters: in any script, whatever is unseen in it, and however lines wrap."""

import json
import random
import textwrap

import pytest
from fixtures.data_files import jsonl
from fixtures.scripts import SCRIPTS, UNSEEN, labelled_texts
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data import tokenizer
from unrolled.data.habits import unlike_raw_text
from unrolled.data.passages import as_written
from unrolled.data.readers.lines import is_wrapped
from unrolled.tasks.kind import metric_of
from unrolled.tasks.reading.inspection import inspection
from unrolled.tasks.reading.loose_files import LooseFiles

PROSE = (
    "The ferry left Port Ellen late on Friday, and the crew of the Northern Star waited in a "
    "well-lit hall. Nobody from the Isle of Skye had come. Mr. Dunn of Ft. Myers blamed the wind, "
    "which had blown from the west for nine days without a pause, and went home to New Lanark."
)


def marked(*texts):
    """From texts with spans in braces."""
    rows = []
    for text in texts:
        parts = text.replace("}", "{").split("{")
        ends = [len("".join(parts[: at + 1])) for at in range(len(parts))]
        spans = [[a, b, "X"] for a, b in zip(ends[::2], ends[1::2], strict=False)]
        rows.append({"text": "".join(parts), "label": spans})
    return rows


def read(file, rows, **options):
    files = LooseFiles.at([file(jsonl(rows))], "tagging", options)
    return files.examples(), files.habits


def places(examples):
    return [
        [one.offsets[a][0], one.offsets[b - 1][1], x] for one in examples for a, b, x in one.spans
    ]


@pytest.mark.parametrize(
    ("texts", "habits"),
    [
        (["We saw {Lima} , then {New Haven}."], []),
        (["A pro-{Diaz} march.", "The {UK}-{Peru} talks."], ["split_hyphens"]),
        (["Add {25}{ml} of {XK-9/2}.", "It was _{Oslo}_ then."], ["split_symbols"]),
        (["{이서준}은 {대구}에서 산다.", "{최민}이 {광주}로 갔다."], ["characters", "spaces"]),
        (["昨日{シャープ}や{ニコン}と{ヤマダー}vs{リコー}を見た。"], []),
        (
            [
                "请看https://example.com/b，{王小明}在{南京}。",
                "See (https://example.com/y),{Graz} now.",
            ],
            [],
        ),
        (["At https://example.com/Ada_(ship),{Oslo} is near."], []),
        (["We left {Mt. Hood} and {Pte. Claire}.", "Ask {Mme Ö. Berg} in {Ste. Foy}."], []),
        (["They like {Wham! Again} a lot.", "See {Hnos. García} now."], ["whole_names"]),
        (["It said {we lost. They won} twice."], ["whole_posts"]),
    ],
)
def test_the_labels_decide_how_finely_text_is_split(file, texts, habits):
    examples, found = read(file, rows := marked(*texts))
    assert found == habits
    assert places(examples) == [span for row in rows for span in row["label"]]
    raw = (tokenizer.split_sentences(row["text"], "en", found) for row in rows)
    assert [one.words for one in examples] == [tokens.words for own in raw for tokens in own]


def test_a_few_slips_leave_words_whole_and_count_as_misses(file):
    rows = marked(*(f"We met {{Ada}} on day {n}." for n in range(98)), "The {Peru}vian {Ada}s.")
    examples, habits = read(file, rows)
    assert habits == []
    widened = [one.learnable().spans for one in examples]
    assert metric_of("tagging", examples, "f1").all_scores(widened)["recall"] == 98
    shown = inspection(LooseFiles.at([file(jsonl(rows))], None, {}))
    assert shown["spans"] == 100
    (warning,) = shown["warnings"]
    assert "count as misses (such as 'Peru' in 'Peruvian')" in warning


def test_offsets_that_fit_no_word_are_pointed_out(file):
    rows = marked("We m{et Ad}a today.", "Then B{o le}ft us.")
    shown = inspection(LooseFiles.at([file(jsonl(rows))], None, {}))
    assert any("among a word's letters" in note and "'et Ad'" in note for note in shown["warnings"])


def test_two_spans_in_one_word_are_two_misses(file):
    examples, _ = read(file, marked("The {UK}-{Peru} talks."), tokenizing=[])
    counts = metric_of("tagging", examples, "f1").counts([examples[0].learnable().spans])
    assert [list(row) for row in counts] == [[0, 1, 0, 2]]


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("seed", range(5))
def test_every_labelled_span_can_be_returned(file, script, seed):
    rows = labelled_texts(script, 20, seed)
    examples, _ = read(file, rows, language=SCRIPTS[script].language)
    assert places(examples) == [span for row in rows for span in row["label"]]


@pytest.mark.parametrize(
    ("text", "rows", "habits"),
    [
        ("최민이 광주로 갔다.", "최 민 이 _ 광 주 로 _ 갔 다 .", ["characters", "spaces"]),
        ("王明2021年到AB公司。", "王 明 2 0 2 1 年 到 A B 公 司 。", ["characters"]),
        ("สมชายไปลำปาง", "สมชาย ไป ลำปาง", ["split_again"]),
        ("王明去了南京。", "王明 去 了 南京 。", ["split_again"]),
        ("최민이 광주에 갔다.", "최민 이 광주 에 갔다 .", ["characters"]),
    ],
)
def test_raw_text_is_split_as_a_file_of_columns_was(file, text, rows, habits):
    cells = [word.replace("_", " ") for word in rows.split()]
    path = file(f"{cells[0]}\tB-PER\n" + "".join(f"{word}\tO\n" for word in cells[1:]))
    files = LooseFiles.at([path], "tagging", {})
    (one,) = files.examples()
    assert (files.habits, files.warnings()) == (habits, {})
    assert [one.words] == [own.words for own in tokenizer.split_sentences(text, "en", habits)]
    assert "".join(one.words[slice(*one.spans[0][:2])]) == cells[0]
    assert "".join(as_written(one.words)).replace(" ", "") == text.replace(" ", "")


def test_labels_of_words_that_raw_text_cannot_give_are_said_to_disagree(file):
    path = file("สมชาย\tNOUN\nไป\tVERB\n\nไป\tVERB\nลำปาง\tNOUN\n")
    files = LooseFiles.at([path], "labelling", {})
    assert unlike_raw_text(files.examples(), "th", files.habits) == 4
    assert any("raw text cannot be split" in note for note in inspection(files)["warnings"])


@given(st.lists(st.tuples(st.integers(0, len(PROSE)), st.sampled_from(UNSEEN)), max_size=12))
def test_what_is_unseen_changes_no_word_and_no_sentence(added):
    text = PROSE
    for place, character in sorted(added, reverse=True):
        text = text[:place] + character + text[place:]
    clean, found = tokenizer.split_sentences(PROSE), tokenizer.split_sentences(text)
    assert [one.words for one in found] == [one.words for one in clean]
    for word, start, end in (token for one in found for token in one.each()):
        assert "".join(c for c in text[start:end] if c not in UNSEEN) == word
        assert text[start] not in UNSEEN and text[end - 1] not in UNSEEN


def test_joiners_that_shape_letters_or_emoji_stay():
    assert tokenizer.words("می\u200cروم 👩\u200d🚀") == ["می\u200cروم", "👩\u200d🚀"]


@pytest.mark.parametrize("width", range(24, 100, 3))
def test_wrapping_is_noticed_and_changes_no_word(width):
    lines = textwrap.wrap(PROSE, width)
    assert is_wrapped(lines)
    for ending in ("\n", "\r\n"):
        found = tokenizer.split_sentences(ending.join(lines))
        assert [one.words for one in found] == [
            one.words for one in tokenizer.split_sentences(PROSE)
        ]
        assert " ".join("".join(as_written(one.words)) for one in found) == PROSE


def test_a_text_a_line_is_not_taken_for_wrapping():
    draw, words = random.Random(0), PROSE.split()
    posts = [" ".join(draw.sample(words, draw.randint(2, 20))) for _ in range(60)]
    assert not any(is_wrapped(posts[at : at + 15]) for at in range(45))
    assert not is_wrapped(["Ada Quill", "Oslo", "We met Bob."])
    assert not is_wrapped(["fly to oslo", "play some jazz", "stop."])
    assert not is_wrapped(["We met Ada.", "She left."])
    assert not is_wrapped([json.dumps({"text": post}) for post in posts])


def test_french_titles_and_saints_end_no_sentence():
    text = "M. Girard vit à Ste. Adèle. Mme. Roux y voit M. Girard."
    assert [text[a:b] for a, b in tokenizer.sentences(text, "fr")] == [text[:27], text[28:]]
