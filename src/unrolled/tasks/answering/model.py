"""A span reader with attention both ways between context and question (Seo et al. 2017)."""

from bisect import bisect_left, bisect_right

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.nn.attention import over_real
from unrolled.nn.padding import real_steps
from unrolled.tasks.answering.spec import Answer, Question, ReaderModel
from unrolled.tasks.word_network import MATCHES, WordNetwork, matches, recurrent


class ReaderNetwork(WordNetwork[Question, Answer]):
    most_words = (20_000, 500)  # of the context and of the question
    settings: ReaderModel

    def build(self) -> None:
        model, width = self.settings, 2 * self.settings.hidden
        self.matched = nn.Linear(MATCHES, self.width)
        self.encoder = recurrent(model, self.width, layers=1)
        self.similarity = nn.Parameter(torch.zeros(3, width))
        self.focus = nn.Linear(width, 1, bias=False)
        self.fuse = nn.Linear(5 * width, width)
        self.modelling = recurrent(model, width)
        self.ending = recurrent(model, width, layers=1)
        self.start, self.end = (nn.Linear(2 * width, 1, bias=False) for _ in range(2))

    def forward(self, batch: list[Question]) -> Tensor:
        """(questions, 2, context words): log p of the answer's first word, and of its last."""
        contexts, questions = ([example.sentences[side] for example in batch] for side in (0, 1))
        h, lengths = self._encode(contexts, questions)
        u, asked = self._encode(questions, contexts)
        real, real_question = real_steps(lengths, h.shape[1]), real_steps(asked, u.shape[1])
        # S[t, j] = w · [h_t; u_j; h_t ∘ u_j]
        by_context, by_question, by_both = self.similarity.to(h)
        s = (h @ by_context)[..., None] + (h * by_both + by_question) @ u.mT
        attended = over_real(s, real_question) @ u
        peaks = s.masked_fill(~real_question[:, None], -torch.inf).amax(2)
        salient = over_real(peaks[:, None], real) @ h
        gist = over_real(self.focus(u).mT, real_question) @ u  # what kind of thing is asked for
        g = self.fuse(torch.cat([h, attended, h * attended, h * salient, h * gist], -1)).relu()
        first = self.modelling(g, lengths)
        pairs = ((self.start, first), (self.end, self.ending(first, lengths)))
        scores = torch.cat([layer(self.dropout(torch.cat([g, m], -1))) for layer, m in pairs], 2)
        return scores.float().mT.masked_fill(~real[:, None], -torch.inf).log_softmax(2)

    def _encode(self, texts: list[list[str]], others: list[list[str]]) -> tuple[Tensor, Tensor]:
        x, lengths = self.shared_inputs(texts)
        return self.encoder(x + self.matched(matches(texts, others, x)), lengths), lengths

    def loss(self, batch: list[Question]) -> Tensor:
        """A question's answers share its weight."""
        places = [(row, *_words(q, answer)) for row, q in enumerate(batch) for answer in q.answers]
        rows, firsts, lasts = torch.tensor(places, device=self.device).T
        log_p = self(batch)
        losses = -(log_p[rows, 0, firsts] + log_p[rows, 1, lasts])
        return (losses / rows.bincount()[rows]).sum() / len(batch)

    def predict_batch(self, batch: list[Question], quick: bool) -> list[Answer]:
        (starts, ends), most = self(batch).unbind(1), self.settings.max_answer
        spans = starts[..., None] + F.pad(ends, (0, most - 1), value=-torch.inf).unfold(1, most, 1)
        answers = []
        for question, best in zip(batch, spans.flatten(1).argmax(1).tolist(), strict=True):
            first, more = divmod(best, most)
            tokens = question.tokens[first : first + more + 1]
            start, end = (tokens[0].start, tokens[-1].end) if tokens else (0, 0)
            answers.append(Answer(question.context[start:end], start))
        return answers


def _words(question: Question, answer: Answer) -> tuple[int, int]:
    """The first and the last word that an answer touches."""
    tokens, end = question.tokens, answer.start + len(answer.text)
    first = min(bisect_right(tokens, answer.start, key=lambda token: token.end), len(tokens) - 1)
    return first, max(first, bisect_left(tokens, end, key=lambda token: token.start) - 1)
