"""SentencePiece vocabularies. Unseen characters fall back to bytes, so no text is unknown."""

import io
from pathlib import Path

import sentencepiece

from unrolled.data.privacy import screened_subwords
from unrolled.errors import InputError

PAD, START, END, UNKNOWN = range(4)


class Subwords:
    def __init__(self, proto: bytes, backwards: bool = False) -> None:
        """With ``backwards``, ``encode`` gives the last piece first, and ``decode`` takes it so."""
        self.proto, self._step = proto, -1 if backwards else 1
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=proto)

    @classmethod
    def load(cls, path: Path) -> "Subwords":
        try:
            subwords = cls(path.read_bytes())
            subwords.encode("a")
        except (OSError, RuntimeError) as error:
            problem = "is missing or damaged. Restore it from a copy."
            raise InputError(path, None, problem) from error
        return subwords

    @classmethod
    def learn(cls, lines: list[str], size: int) -> "Subwords":
        """``size`` is an upper limit: a piece needs several texts, so a small text gives fewer."""
        proto = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=proto,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            byte_fallback=True,
            normalization_rule_name="identity",  # so that output is spelt as the references are
            pad_id=PAD,
            bos_id=START,
            eos_id=END,
            unk_id=UNKNOWN,
            num_threads=1,
            minloglevel=2,
        )
        return cls(screened_subwords(proto.getvalue(), lines)[0])

    def __len__(self) -> int:
        return len(self._processor)

    def pieces(self) -> list[str]:
        return list(self._processor.id_to_piece(list(range(len(self)))))

    def encode(self, text: str) -> list[int]:
        return list(self._processor.encode(text))[:: self._step]

    def ends(self, text: str) -> list[int]:
        """For each piece, the offset just past the last character that it belongs to."""
        encoded = self._processor.encode(text, return_type="offset_mapping")
        return [max(end, start + 1) for start, end in encoded["offsets"]]

    def decode(self, ids: list[int]) -> str:
        """Always one line, even if the ids spell a line break."""
        return " ".join(self._processor.decode(ids[:: self._step]).split())
