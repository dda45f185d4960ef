"""Each kind of network, from its inputs to its scores."""

from typing import Any

import numpy as np

from unrolled.export.graph import FLOAT, INT32, Graph
from unrolled.export.graphs import Graphs, Vectors
from unrolled.export.inputs import inputs
from unrolled.export.recurrent import recurrent
from unrolled.runtime.scorers import SENTENCES, TERMS, TEXTS, WORDS
from unrolled.tasks.classification.tfidf_model import TfidfNetwork
from unrolled.tasks.transducer import SHORTCUT, Transducer

Files = dict[str, bytes | dict[str, Any]]


def converted(model: Any, int8: bool) -> tuple[Files, dict[str, Any]]:
    """The graphs and the files that they need, and the rules for their inputs and outputs."""
    if isinstance(model, TfidfNetwork):
        return _tfidf(model, int8), {"inputs": {}, "scores": len(model.labels)}
    graphs = Graphs(int8)
    x = inputs(graphs, model)
    states = recurrent(graphs, model.stack, x) if model.stack else graphs.spread(x)
    by_word = isinstance(model, Transducer)
    scores = _of_words(graphs, model, x, states) if by_word else _of_texts(graphs, model, states)
    shape = ("time", "batch", scores.width) if by_word else ("batch", scores.width)
    graphs.sentences.output(scores.name, FLOAT, shape, "scores")
    models = {WORDS: graphs.words.model("words"), SENTENCES: graphs.sentences.model("sentences")}
    return graphs.files | models, {"inputs": graphs.inputs, "scores": scores.width}


def _of_words(graphs: Graphs, model: Any, x: Vectors, states: Vectors) -> Vectors:
    scores = graphs.linear(states, model.output.weight, model.output.bias)
    if model.shortcut:
        return graphs.added(scores, graphs.linear(x, model.shortcut.weight * SHORTCUT))
    return scores


def _of_texts(graphs: Graphs, model: Any, states: Vectors) -> Vectors:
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


def _tfidf(model: TfidfNetwork, int8: bool) -> Files:
    graph, weighting = Graph(int8), model.weighting
    rows = graph.lookup(model.weight, graph.input(INT32, ["batch", "features"], "rows"))
    weights = graph.Unsqueeze(graph.input(FLOAT, ["batch", "features"], "weights"), [1])
    scores = graph.Add(graph.Squeeze(graph.MatMul(weights, rows), [1]), model.bias)
    graph.output(scores, FLOAT, ["batch", len(model.labels)], "scores")
    names = {part: list(known) for part, known in weighting.rows.items()}
    return {TEXTS: graph.model("texts"), TERMS: names | {"idf": weighting.idf}}
