import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
from collections import Counter

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.readers.conll import read_conll
from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.text import read_text
from unrolled.data.tags import tag_set, to_spans, to_tags
from unrolled.errors import InputError
from unrolled.settings.data import TextSource
from unrolled.tasks.tagging.opinions import read_mpqa
from unrolled.tasks.tagging.spec import TaggedData
from unrolled.tasks.tagging.standoff import read_standoff
from unrolled.tasks.translation.parallel import read_gettext, read_parallel

CLEAN = "Zoë B-PER\nKim B-PER\nin O\nLa B-LOC\nPaz I-LOC\n\nRain O\n"
SENTENCES = [
    (["Zoë", "Kim", "in", "La", "Paz"], [(0, 1, "PER"), (1, 2, "PER"), (3, 5, "LOC")]),
    (["Rain"], []),
]


def conll(path, **options):
    return [
        (s.words, s.spans) for s in read_conll(path, TaggedData(source="x", **options), Counter())
    ]


def retagged(tags):
    rows = (f"{word} {tag}\n" for word, tag in zip(SENTENCES[0][0], tags.split(), strict=True))
    return "".join(rows) + "\nRain O\n"


def each_row(change):
    lines = CLEAN.splitlines()
    return "\n".join(change(i, *line.split()) if line else "" for i, line in enumerate(lines))


SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "decomposed": CLEAN.replace("ë", "e\u0308"),
    "separators": "\n" + CLEAN.replace("\n\n", "\n\t\n \n\n").strip(),
    "tabs": CLEAN.replace(" ", "\t"),
    "header": "word label\n" + CLEAN,
    "comments": "# sent_id = 3\n" + CLEAN.replace("Rain", "# note\nRain"),
    "documents": "-DOCSTART- -X- O O\n" + CLEAN.replace("\n\n", "\n-DOCSTART- O\n") + "-DOCSTART-",
    "index": each_row(lambda i, word, tag: f"{i} {word} {tag}"),
    "tag first": each_row(lambda i, word, tag: f"{tag} {word}"),
    "tag in the middle": each_row(lambda i, word, tag: f"{word} {tag} NN"),
    "chunks too": each_row(lambda i, word, tag: f"{word} NN I-NP {tag}"),
    "iob1": retagged("I-PER B-PER O I-LOC I-LOC"),
    "bioes": retagged("S-PER S-PER O B-LOC E-LOC"),
    "bilou": retagged("U-PER U-PER O B-LOC L-LOC"),
    "respelt": retagged("B_PER b-per o B_LOC i-loc"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_conll_however_saved(file, form):
    assert conll(file(SAVED_AS[form])) == SENTENCES


@given(
    st.lists(
        st.lists(
            st.tuples(
                st.sampled_from(["a", "#", "#lake", "\xa0", "b\u200bc", "x\ufeff", "7", "O", "é"]),
                st.sampled_from(tag_set("XY", "bio")),
            ),
            min_size=1,
        )
    ),
    st.sampled_from(["bio", "bioes"]),
    st.sampled_from([" ", "\t"]),
)
def test_conll_round_trips_awkward_words(file, drawn, scheme, gap):
    expected = [(["Start"], [])]
    expected += [([w for w, _ in rows], to_spans([t for _, t in rows])) for rows in drawn]
    blocks = (
        "".join(f"{w}{gap}{t}\n" for w, t in zip(ws, to_tags(spans, len(ws), scheme), strict=True))
        for ws, spans in expected
    )
    seen = [([w.replace("\u200b", "").rstrip("\ufeff") for w in ws], s) for ws, s in expected]
    assert conll(file("\n".join(blocks)), word_column=1) == seen


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("in O", "in"), r"data:3: has 1 columns.*Give every row"),
        (CLEAN.replace("I-LOC", "LOC"), r"data:5: 'LOC' is not a span tag"),
        ("a B-NP B-X z\nb O O z\n", r"columns 2 and 3 .* `tag_column`"),
        ("The DT\nend NN\n", "no column holds span tags"),
        (CLEAN.encode("cp1252"), r"data:1: is not valid utf-8.*`encoding`"),
        (CLEAN.encode("utf-16-le"), r"data:1: is not plain text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be read"),
        ("\n", "has no rows"),
    ],
)
def test_faults_name_their_place_and_remedy(file, content, message):
    with pytest.raises(InputError, match=message):
        conll(file(content))


def test_settings_resolve_what_is_ambiguous(file):
    assert conll(file(CLEAN.encode("cp1252")), encoding="cp1252") == SENTENCES
    assert conll(file("a B-NP B-X z\n"), tag_column=3) == [(["a"], [(0, 1, "X")])]


def test_only_line_feeds_end_lines(file):
    found = list(read_lines(file("a\rb\u2028c\x85d\r\ne")))
    assert found == [(1, "a\rb\u2028c\x85d"), (2, "e")]


def test_parallel_files_stay_aligned(file):
    notes = Counter()
    pairs = read_parallel(file("a\u2028b\n\nc\n", "en"), file("x\ny\nz", "fr"), "utf-8", notes)
    assert [(pair.source, pair.target) for pair in pairs] == [("a b", "x"), ("c", "z")]
    assert notes == {"pairs dropped for an empty side": 1}
    with pytest.raises(InputError, match=r"has 2 lines but .*fr has 1"):
        read_parallel(file("a\nb\n", "en"), file("x\n", "fr"), "utf-8", notes)


PO = """
#. Default: "Say \\"yes\\" now"
msgid "label_yes"
msgstr "Dites oui"

#, fuzzy
msgid "Guess"
msgstr "Peut-être"

msgid "label_bare"
msgstr "Nu"

msgid "Untranslated"
msgstr ""

msgid "A cat"
msgid_plural "Cats"
msgstr[0] "Un chat"
msgstr[1] "Des chats"
"""


def test_gettext_catalogs(file):
    notes, path = Counter(), file(PO, "fr.po")
    cats = [("A cat", "Un chat"), ("Cats", "Des chats")]
    found = [(pair.source, pair.target) for pair in read_gettext(path, notes)]
    assert found == [('Say "yes" now', "Dites oui"), *cats]
    assert notes.total() == 3
    compiled = file(polib.pofile(PO).to_binary(), "fr.mo")
    assert [(pair.source, pair.target) for pair in read_gettext(compiled, notes)] == cats
    with pytest.raises(InputError, match=r"not a gettext catalog.*line 1"):
        read_gettext(file("plain words\n", "bad.po"), notes)


def test_offset_labels_and_a_changed_text(file):
    text = "Ré👧.\r\nAnn Lee isn't in Oslo."
    digest = hashlib.sha256(text.encode()).hexdigest()
    labels = file(f"document\tone.txt\tdev\t{digest}\n6\t28\t6:13:PER\t10:13:X\t23:25:LOC\n")
    file(text, "one.txt")
    (sentence,) = read_standoff(labels)["dev"]
    assert sentence.spans == [(0, 2, "PER"), (1, 2, "X")]
    assert [text[a:b] for a, b in sentence.offsets] == sentence.words
    assert sentence.inexact == [(23, 25, "LOC")]
    file(text + " ", "one.txt")
    with pytest.raises(InputError, match=r"data:1: one\.txt has changed"):
        read_standoff(labels)


def test_mpqa_folds(file):
    members = {
        "dse.txt": "-LRB-\tX\tO\n\nwe\tX\tO\nhope\tX\tB\nso\tX\tI\n\nc\xa0d\tX\tB\n\nout\tX\tO\n\n",
        "sentenceid.txt": "0 0 a\n1 0 b\n2 0 c\n3 0 d\n",
        "datasplit/doclist.mpqaOriginalSubset": "a\nb\nc\n",
        "datasplit/filelist_train3": "b\n",
        "datasplit/filelist_test3": "c\n",
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(text.encode())
            archive.addfile(info, io.BytesIO(text.encode()))
    splits = read_mpqa(file(packed.getvalue()), "dse", 3)
    assert {split: [(s.words, s.spans) for s in found] for split, found in splits.items()} == {
        "train": [(["we", "hope", "so"], [(1, 3, "DSE")])],
        "dev": [(["("], [])],
        "test": [(["c\xa0d"], [(0, 1, "DSE")])],
    }


@pytest.mark.parametrize(
    ("form", "content"),
    [
        ("text", "We don't\nknow. Ask."),
        ("tokenized", "We do n't know .\n\nAsk ."),
        ("lm1b", "We don 't know .\nAsk ."),
        ("wikitext", " \n = = A heading = = \n \n We don 't know . Ask . \n"),
        (
            "reuters",
            "<REUTERS><TITLE>NO</TITLE><BODY>We don't\nknow.\n  Ask.\n Reuter\n&#3;</BODY>",
        ),
    ],
)
def test_every_text_format_gives_one_convention(file, form, content):
    found = read_text(file(content), TextSource(source="x", format=form))
    assert list(found) == [["We", "do", "n't", "know", "."], ["Ask", "."]]


def test_wikitext_is_joined_up_and_its_unknown_words_are_withheld(file):
    line = 'A well @-@ fed <unk> ate 1 @,@ 200 @.@ 5 g , i.e . " lots . " Then\ufeff it left .'
    assert list(read_text(file(line), TextSource(source="x", format="wikitext"))) == [
        ["A", "well-fed", "", "ate", "1,200.5", "g", ",", "i.e", ".", '"', "lots", ".", '"'],
        ["Then", "it", "left", "."],
    ]


def test_reuters_entities_are_decoded_and_a_cut_file_is_refused(file):
    settings = TextSource(source="x", format="reuters")
    article = "<REUTERS>\n<BODY>Tea &amp; Co &lt;TEA> rose&#127;</BODY>\n"
    assert list(read_text(file(article), settings)) == [["Tea", "&", "Co", "<", "TEA", ">", "rose"]]
    for broken in (article + "<BODY>Then", article + "<BODY>Then\n" + article):
        with pytest.raises(InputError, match=":3: this <BODY> is never closed"):
            list(read_text(file(broken), settings))
    with pytest.raises(InputError, match="holds no <REUTERS> articles"):
        list(read_text(file("Plain text."), settings))


@given(st.lists(st.text("a é|\t\u00a0\u2028<", max_size=5), min_size=1, max_size=5))
def test_a_character_stream_keeps_every_character_and_empty_line(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "characters.txt"
    path.write_bytes("".join(line + "\r\n" for line in lines).encode())
    found = read_text(path, TextSource(source="x", format="characters"))
    assert ["".join(line) for line in found] == lines
