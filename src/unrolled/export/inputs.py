"""What a network's first layer reads: its own table, an embedding, and spelling."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import torch
from torch import nn

from unrolled.data.vocabulary import MOST_PIECES, Vocabulary
from unrolled.embeddings.bilm.model import BiLMEmbedder
from unrolled.embeddings.bilm.network import TIED_SCALE
from unrolled.embeddings.interface import Embedder, Words
from unrolled.embeddings.pieces.model import STEPS, PieceEmbedder
from unrolled.embeddings.stack.model import StackEmbedder
from unrolled.embeddings.word2vec.model import VectorEmbedder
from unrolled.errors import UserError
from unrolled.export.graph import FLOAT, HALF
from unrolled.export.graphs import Graphs, Vectors
from unrolled.export.recurrent import stacked
from unrolled.nn.characters import CharacterCNN, Highway
from unrolled.tasks.word_network import WordNetwork


def inputs(graphs: Graphs, model: WordNetwork) -> Vectors:
    parts, settings = [], model.settings
    if size := settings.word_size:
        table = graphs.words.lookup(model.table.weight * size**0.5, _ids(graphs, model.vocabulary))
        parts.append(Vectors(table, size, True))
    parts += _embedded(graphs, model.embedding)
    if settings.characters:
        spelt = _spelt(graphs, model.characters, settings.characters.max_bytes)
        parts.append(_normalized(graphs, spelt.name, spelt.width))
    x, narrow = graphs.joined(parts), model.projection
    return graphs.linear(x, narrow.weight, narrow.bias) if narrow else x


def _embedded(graphs: Graphs, embedding: Embedder) -> list[Vectors]:
    match embedding:
        case StackEmbedder():
            return [x for part in embedding.parts.values() for x in _embedded(graphs, part)]
        case VectorEmbedder():
            ids = _ids(graphs, embedding.vocabulary, "exact, then lower")
            vectors = graphs.words.lookup(embedding.pretrained.weight, ids)
            return [_normalized(graphs, vectors, embedding.width)]
        case PieceEmbedder():
            return [_normalized(graphs, _pieces(graphs, embedding), embedding.width)]
        case BiLMEmbedder():
            return [_bilm(graphs, embedding)]
    if embedding.width:
        raise UserError(f"A model that reads a {type(embedding).__name__} cannot be exported.")
    return []


def _ids(graphs: Graphs, vocabulary: Vocabulary, case: str = "exact") -> str:
    rule = {"type": "ids", "case": "lower" if vocabulary.lowercase else case}
    return graphs.word_input(rule, {"words": vocabulary.words})


def _normalized(graphs: Graphs, name: str, width: int) -> Vectors:
    return Vectors(graphs.words.normalized(name, width), width, True)


def _pieces(graphs: Graphs, embedding: PieceEmbedder) -> str:
    graph, table = graphs.words, embedding.pretrained.weight * STEPS
    rule = {"type": "pieces", "unknown": embedding.pieces.unknown, "most": MOST_PIECES}
    ids = graphs.word_input(rule, embedding.rules)
    real = graph.GreaterOrEqual(ids, np.int32(0))
    shares = graph.Cast(real, to=FLOAT)
    shares = graph.Div(shares, graph.ReduceSum(shares, [1]))
    first = graph.Equal(graph.Range(0, graph.Gather(graph.Shape(ids), 1), 1), 0)
    shares = graph.Div(graph.Add(shares, graph.Cast(first, to=FLOAT)), float(STEPS))
    rows = graph.lookup(table.round().to(torch.int8) if embedding.whole else table, ids)
    return graph.Squeeze(graph.MatMul(graph.Unsqueeze(shares, [1]), rows), [1])


def _spelt(graphs: Graphs, cnn: CharacterCNN, max_bytes: int) -> Vectors:
    """A convolution is a product with each window of bytes, which is faster than `Conv`."""
    graph, pooled = graphs.words, []
    ids = graphs.word_input({"type": "bytes", "max_bytes": max_bytes})
    letters = graph.Gather(cnn.table.weight, ids)
    for convolution in cast(Iterable[nn.Conv2d], cnn.convolutions):
        span = convolution.kernel_size[1]
        windows = np.arange(max_bytes + 3 - span)[:, None] + np.arange(span)
        read = graph.Reshape(graph.Gather(letters, windows, axis=1), [0, 0, -1])
        maps = graph.MatMul(read, convolution.weight[:, :, 0].permute(2, 1, 0).flatten(0, 1))
        pooled.append(graph.Add(graph.ReduceMax(maps, axes=[1], keepdims=0), convolution.bias))
    x = getattr(graph, type(cnn.activation).__name__.title())(graph.joined(pooled))
    for highway in cast(Iterable[Highway], cnn.highways):
        gate, new = (graph.linear(x, a.weight, a.bias) for a in (highway.carry, highway.transform))
        x = graph.Add(x, graph.Mul(graph.Sigmoid(gate), graph.Sub(graph.Relu(new), x)))
    return Vectors(x, cnn.width, True)


def _bilm(graphs: Graphs, embedding: BiLMEmbedder) -> Vectors:
    """Each direction starts from its state after the boundary, which is always the same."""
    bilm, words, graph = embedding.pretrained, graphs.words, graphs.sentences
    spelt = _spelt(graphs, bilm.characters, bilm.settings.characters.max_bytes)
    x = graphs.linear(spelt, bilm.projection.weight, bilm.projection.bias)
    if bilm.settings.tied_words:
        tied = words.lookup(TIED_SCALE * bilm.softmax.weight.weight, _ids(graphs, bilm.vocabulary))
        x = x._replace(name=words.Add(x.name, tied))
    if isinstance(norm := bilm.norm, nn.LayerNorm):
        x = x._replace(name=words.LayerNormalization(x.name, norm.weight, norm.bias))
    boundaries, sides = bilm.encode(Words([[""]], torch.device("cpu")))[-2:], []
    for side, stack in enumerate((bilm.rightward, bilm.leftward)):
        starts = stack(boundaries[side][None, None])[1]
        sides.append([graphs.spread(x), *stacked(graphs, stack, x, side == 1, starts)])
    layers = [graphs.joined(both).name for both in zip(*sides, strict=True)]
    if embedding.frozen:  # as they were stored for training
        layers = [graph.Cast(graph.Cast(layer, to=HALF), to=FLOAT) for layer in layers]
    weights = embedding.mix.gamma * embedding.mix.scalars.softmax(0)
    return Vectors(graph.Sum(*map(graph.Mul, layers, weights)), embedding.width)
