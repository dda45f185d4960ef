"""Each kind of network, from its inputs to its scores."""

import numpy as np

from unrolled.export.graph import FLOAT, INT32, OnnxGraph
from unrolled.export.graphs import Graphs, Vectors
from unrolled.export.inputs import inputs
from unrolled.export.recurrent import recurrent
from unrolled.nn.biaffine import RULED_OUT, BandedBiaffine
from unrolled.runtime.exported import SENTENCES, TERMS, TEXTS, WORDS
from unrolled.runtime.predictor import Record
from unrolled.tasks.classification.model import Acceptor
from unrolled.tasks.loading import TfidfScorer
from unrolled.tasks.word_network import SHORTCUT, Transducer, WordNetwork

Exportable = WordNetwork | TfidfScorer
Files = dict[str, bytes | Record]


def converted(model: Exportable, int8: bool) -> tuple[Files, Record]:
    """The graphs and the files that they need, and the rules for their inputs and outputs."""
    if isinstance(model, TfidfScorer):
        return _tfidf(model, int8), {"inputs": {}, "scores": len(model.labels)}
    graphs, by_word = Graphs(int8), model.decoder().by_word
    scores = inputs(graphs, model)
    for layers in model.children():  # in the order in which they run
        match layers:
            case Transducer():
                scores = _of_words(graphs, layers, scores)
            case BandedBiaffine():
                scores = _of_spans(graphs, layers, scores)
            case Acceptor():
                scores = _of_texts(graphs, layers, scores)
    shape = ("time", "batch", scores.width) if by_word else ("batch", scores.width)
    graphs.sentences.output(scores.name, FLOAT, shape, "scores")
    models = {WORDS: graphs.words.model("words"), SENTENCES: graphs.sentences.model("sentences")}
    return graphs.files | models, {"inputs": graphs.inputs, "scores": scores.width}


def _of_words(graphs: Graphs, model: Transducer, x: Vectors) -> Vectors:
    states = recurrent(graphs, model.stack, x)
    scores = graphs.linear(states, model.output.weight, model.output.bias)
    if model.shortcut:
        return graphs.added(scores, graphs.linear(x, model.shortcut.weight * SHORTCUT))
    return scores


def _of_spans(graphs: Graphs, biaffine: BandedBiaffine, both: Vectors) -> Vectors:
    graph, (width, labels), size = graphs.sentences, biaffine.widths.shape, both.width // 2
    halves = graph.split(graph.LeakyRelu(both.name, alpha=0.1), [size] * 2)
    starts, ends = (graph.Pad(half, [0, 0, 0, 0, 0, 1], 1.0) for half in halves)
    asked = graph.linear(starts, biaffine.weight.permute(2, 0, 1).flatten(0, 1))
    asked = graph.Reshape(asked, [0, 0, size + 1, labels])
    steps = graph.Gather(graph.Shape(graphs.rows), 0)
    lasts = graph.Add(graph.Unsqueeze(graph.Range(0, steps, 1), [1]), np.arange(width))
    band = graph.Transpose(graph.Gather(ends, graph.Mod(lasts, steps)), perm=[0, 2, 1, 3])
    scores = graph.Add(graph.MatMul(band, asked), biaffine.widths)
    real = graph.Less(graph.Unsqueeze(lasts, [1, 3]), graph.Unsqueeze(graphs.lengths, [1, 2]))
    scores = graph.Reshape(graph.Where(real, scores, RULED_OUT), [0, 0, width * labels])
    return Vectors(scores, width * labels)


def _of_texts(graphs: Graphs, model: Acceptor, words: Vectors) -> Vectors:
    states = recurrent(graphs, model.stack, words) if model.stack else graphs.spread(words)
    graph, x, settings = graphs.sentences, states.name, model.settings
    times = graph.Range(0, graph.Gather(graph.Shape(graphs.rows), 0), 1)
    real = graph.Less(graph.Unsqueeze(times, [1, 2]), graph.Unsqueeze(graphs.lengths, [1]))
    if settings.pooling == "max":
        pooled = graph.ReduceMax(
            graph.Add(x, graph.Where(real, 0.0, -np.inf)), axes=[0], keepdims=0
        )
    elif settings.pooling == "last":
        last, first = (graph.Gather(own, 0) for own in (graphs.reversed(x), x))
        pooled = graph.Where(np.arange(states.width) < settings.hidden, last, first)
    else:
        liking = graph.linear(x, model.attention.weight) if model.attention else 0.0
        shares = graph.Softmax(graph.Where(real, liking, -np.inf), axis=0)
        pooled = graph.ReduceSum(graph.Mul(x, shares), [0], keepdims=0)
    return graphs.linear(Vectors(pooled, states.width), model.output.weight, model.output.bias)


def _tfidf(model: TfidfScorer, int8: bool) -> Files:
    graph, weighting = OnnxGraph(int8), model.weighting
    rows = graph.lookup(model.weight, graph.input(INT32, ["batch", "features"], "rows"))
    weights = graph.Unsqueeze(graph.input(FLOAT, ["batch", "features"], "weights"), [1])
    scores = graph.Add(graph.Squeeze(graph.MatMul(weights, rows), [1]), model.bias)
    graph.output(scores, FLOAT, ["batch", len(model.labels)], "scores")
    names = {part: list(known) for part, known in weighting.rows.items()}
    return {TEXTS: graph.model("texts"), TERMS: names | {"idf": weighting.idf}}
