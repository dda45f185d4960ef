"""Commands that offer words: neighbours, analogies, and what fits a blank."""

from collections.abc import Callable, Iterable
from typing import Annotated

import typer

from unrolled.commands import options
from unrolled.commands.options import AsJson, Each, Encoding, Model
from unrolled.data.readers.lines import given_or_read
from unrolled.errors import UserError

Offers = list[tuple[str, float]]
Count = Annotated[int, typer.Option(min=1, help="How many words to offer.")]


def neighbours(
    model: Model,
    words: Annotated[list[str] | None, typer.Argument(help="With none, standard input's.")] = None,
    count: Count = 10,
    file: Each = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """List each word's nearest words, with their cosines.

    unrolled neighbours results/starter/embeddings/word2vec war peace
    """
    from unrolled.api.embeddings import WordVectors

    vectors = WordVectors(model)
    queries = given_or_read(words or [], file, encoding)
    _answer(queries, lambda word: vectors.neighbours(word, count), as_json)


def analogy(
    model: Model,
    words: Annotated[
        list[str] | None, typer.Argument(help="A B C. With none, standard input's, three a line.")
    ] = None,
    count: Count = 5,
    file: Each = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """A is to B as C is to what?

    unrolled analogy results/starter/embeddings/word2vec man men woman
    """
    from unrolled.api.embeddings import WordVectors

    vectors = WordVectors(model)

    def solve(query: str) -> Offers:
        if len(three := query.split()) != 3:
            raise UserError(f"'{query}' is not three words. Write them as: man king woman")
        return vectors.analogy(three[0], three[1], three[2], count)

    _answer(given_or_read([" ".join(words)] if words else [], file, encoding), solve, as_json)


def fill(
    model: Model,
    sentence: Annotated[
        str | None, typer.Argument(help="With ___ for one missing word. Or else standard input's.")
    ] = None,
    count: Count = 5,
    file: Each = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Fill a blank from both sides, with a biLM.

    unrolled fill results/starter/embeddings/bilm "We must ___ the deficit."
    """
    from unrolled.api.embeddings import BiLM

    bilm = BiLM(model)
    given = [] if sentence is None else [sentence]
    for index, query in enumerate(given_or_read(given, file, encoding)):
        print(end="\n" * (index > 0 and not as_json))
        for word, share in bilm.fill(query, count):
            if as_json:
                options.print_json({"word": word, "share": round(share, 4), "sentence": query})
            else:
                print(f"{share:.3f}\t{word}")


def _answer(queries: Iterable[str], solve: Callable[[str], Offers], as_json: bool) -> None:
    """A query that fails does not stop the rest."""
    faults = []
    for query in queries:
        try:
            for word, cosine in solve(query):
                row = {"query": query, "word": word, "cosine": round(cosine, 4)}
                options.print_row(row, as_json)
        except UserError as error:
            faults.append(str(error))
    if faults:
        raise UserError("\n".join(faults))
