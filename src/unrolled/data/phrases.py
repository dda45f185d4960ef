"""Finding known phrases in a sentence."""

from unrolled.data.tags import WordSpan


class Phrases:
    def __init__(self, types: dict[tuple[str, ...], str]) -> None:
        self.types, self._lengths = types, sorted(set(map(len, types)), reverse=True)

    def starting_at(self, words: list[str], start: int) -> list[WordSpan]:
        """The longest first."""
        ends = (start + length for length in self._lengths if start + length <= len(words))
        found = ((end, self.types.get(tuple(words[start:end]))) for end in ends)
        return [WordSpan(start, end, label) for end, label in found if label]

    def spans(self, words: list[str]) -> list[WordSpan]:
        """From left to right, each as long as possible. None overlaps another."""
        found: list[WordSpan] = []
        for start in range(len(words)):
            if not found or start >= found[-1].end:
                found += self.starting_at(words, start)[:1]
        return found
