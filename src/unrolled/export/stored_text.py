"""What an export holds of its user's text, in words for its card."""

from typing import Any

from unrolled.data.privacy import FEWEST_TEXTS
from unrolled.embeddings.bilm.model import BiLMEmbedder
from unrolled.embeddings.word2vec.model import VectorEmbedder
from unrolled.tasks.classification.tfidf_model import TfidfNetwork

_RULE = (
    f"Each was in at least {FEWEST_TEXTS} different sentences or texts, outside anything that "
    "looks like a number of an account or a phone, an address, a link, a key or a password. "
    "A name that so many have is among them."
)
_WEIGHTS = (
    "The labels' names, and weights that were learned from the text. It holds no example, but "
    "its answers can still show something of what it learned from."
)


def stored_text(model: Any, counted: bool) -> list[str]:
    """Without ``counted``, the commonest English words were kept on trust."""
    rule = _RULE if counted else f"{_RULE} Or else it is a mark, or of a very common English word."
    if isinstance(model, TfidfNetwork):
        terms, letters = (len(set(model.weighting.rows[p]) - {""}) for p in ("terms", "letters"))
        held = f"{terms:,} words and pairs of words, and {letters:,} short runs of letters"
        return [f"{held}, in the clear. {rule}", _WEIGHTS]
    words, files = set(model.vocabulary.words if model.settings.word_size else ()), []
    for part in model.embedding.modules():
        if isinstance(part, BiLMEmbedder) and part.pretrained.settings.tied_words:
            words.update(part.pretrained.vocabulary.words)
        elif isinstance(part, VectorEmbedder) and part.description["settings"]:
            words.update(part.vocabulary.words)
        elif isinstance(part, VectorEmbedder):
            kinds = {True: "word list", False: "file of vectors", None: "word list or vectors"}
            files.append(
                f"All {len(part.vocabulary.words):,} words of the "
                f"{kinds[part.description.get('word_list')]} that the study names under "
                "pretrained, in the clear. They were asked for, so none is left out, however rare."
            )
    own = [f"{len(words):,} words, in the clear. {rule}"] if words else []
    return [*own, *files, _WEIGHTS]
