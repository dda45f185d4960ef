"""What must not be translated comes through, whatever the translator writes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unrolled.tasks.translation.copying import Copying

KEPT = [
    "90417",
    "7",
    "3.5",
    "https://example.com/b?c=2",
    "bo@example.com",
    "🚀",
    "👍🏽",
    "%d",
    "%(n)s",
]
KEPT += ["{name}", "${count}", "<i>", "</i>", '<a href="x">', "&amp;"]


@pytest.mark.parametrize("source", [*KEPT, "", "-", "<b>12</b> 🚀"])
def test_a_text_with_no_words_stays_as_it_is(source):
    assert Copying(source).mended("n'importe quoi") == source


@pytest.mark.parametrize(
    ("source", "shown", "output", "wanted"),
    [
        ("Open the door", "Open the door", "Ouvre 2 portes", "Ouvre 2 portes"),
        ("<i>Open</i>", "Open", "Ouvrir", "<i>Ouvrir</i>"),
        ("Call 90417 now", "Call 8 now", "Appelez le 8", "Appelez le 90417"),
        ("Write to bo@example.com.", "Write to 7.", "Écrivez à 7.", "Écrivez à bo@example.com."),
        ("Move 12 to {name}", "Move 12 to {name}", "Mets 122 dans {nom}", "Mets 12 dans {name}"),
        ("It costs 1,200", "It costs 1,200", "Ça coûte 1 200", "Ça coûte 1 200"),
        ("From 3 to 4", "From 3 to 4", "À 4 depuis 3", "À 4 depuis 3"),
        ("Open 🚀 doors", "Open doors", "Ouvrir portes", "Ouvrir 🚀 portes"),
    ],
)
def test_worked_examples(source, shown, output, wanted):
    copying = Copying(source)
    assert (copying.shown, copying.mended(output)) == (shown, wanted)


@given(
    st.lists(st.sampled_from([*KEPT, "open", "door"]), max_size=7),
    st.lists(st.sampled_from(["porte", "le", "77", "{nom}", "%s", "<b>", "8"]), max_size=6),
)
def test_each_comes_through_as_often_as_the_source_has_it(parts, output):
    mended = Copying(" and ".join(parts)).mended(" et ".join(output))
    for part in set(parts) & set(KEPT):
        assert mended.count(part) >= parts.count(part)
