"""Each kind of network as ONNX, from its inputs to its scores, and its check on dev."""

import random
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import nn

from unrolled.data.examples import Labelled, Worded, example_of
from unrolled.data.vocabulary import MOST_PIECES, Vocabulary
from unrolled.embeddings.bilm.model import BiLMEmbedder
from unrolled.embeddings.bilm.network import TIED_SCALE
from unrolled.embeddings.interface import Embedder, Words
from unrolled.embeddings.pieces.model import STEPS, PieceEmbedder
from unrolled.embeddings.stack.model import StackEmbedder
from unrolled.embeddings.transformer.model import TransformerEmbedder
from unrolled.embeddings.transformer.sentences import Dense, SentenceHead
from unrolled.embeddings.word2vec.model import VectorEmbedder
from unrolled.errors import UserError
from unrolled.export.graph import FLOAT, HALF, INT32, Graphs, OnnxGraph, Vectors, array_of
from unrolled.export.recurrent import recurrent, stacked
from unrolled.nn.biaffine import RULED_OUT, BandedBiaffine
from unrolled.nn.characters import CharacterCNN, Highway
from unrolled.runtime.decoders import Floats
from unrolled.runtime.exported import DECODERS, SENTENCES, TERMS, TEXTS, WORDS
from unrolled.runtime.predictor import Predictor, Record
from unrolled.storage import read_jsonl, write_json
from unrolled.tasks.classification.model import Acceptor
from unrolled.tasks.kind import metric_of, task_kind
from unrolled.tasks.loading import TfidfScorer
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.scope import Clusters
from unrolled.tasks.word_network import SHORTCUT, Transducer, WordNetwork

Exportable = WordNetwork | TfidfScorer
Files = dict[str, bytes | Record]
_TOLERATED = {False: 0.002, True: 0.1}  # by int8


def converted(model: Exportable, int8: bool, prefix: str = "") -> tuple[Files, Record]:
    """The graphs and the files that they need, and the rules for their inputs and outputs."""
    has_scope = model.least_likeness is not None and not prefix  # a teacher is not asked about it
    scope = {"least_likeness": model.least_likeness} if has_scope else {}
    if isinstance(model, TfidfScorer):
        return _tfidf(model, int8), {"inputs": {}, "scores": len(model.labels)} | scope
    graphs, by_word = Graphs(int8, prefix), model.decoder().by_word
    x, heads = inputs(graphs, model), list[Vectors]()
    for layers in model.children():  # in the order in which they run
        match layers:
            case Transducer():
                heads = [_of_words(graphs, head, x) for head in layers.each_head()]
            case BandedBiaffine():
                heads = [_of_spans(graphs, layers, head) for head in heads]
            case Acceptor():
                pooled = _pooled(graphs, layers, x)
                heads = [graphs.linear(pooled, layers.output.weight, layers.output.bias)]
    names, width = [head.name for head in heads], heads[0].width
    shape = ("time", "batch", width) if by_word else ("batch", width)
    mean = graphs.sentences.Mean(*names) if len(names) > 1 else names[0]
    graphs.sentences.output(mean, FLOAT, shape, "scores")
    if model.clusters and has_scope:
        likeness = _likeness(graphs.sentences, model.clusters, pooled)
        graphs.sentences.output(likeness, FLOAT, ("batch",), "likeness")
    models = {WORDS: graphs.words.model("words"), SENTENCES: graphs.sentences.model("sentences")}
    files = graphs.files | {prefix + name: content for name, content in models.items()}
    return files, {"inputs": graphs.inputs, "scores": width} | scope


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            write_json(folder / name, content)


def decoding_rules(model: Exportable) -> Record:
    decoder = model.decoder()
    fields = {key: array_of(value).tolist() for key, value in asdict(decoder).items()}
    name = next(name for name, own in DECODERS.items() if own is type(decoder))
    return {"decoded_as": name, "decoder": fields | {"labels": model.labels}}


def relative_error(expected: Floats, found: Floats) -> float:
    """The root mean square difference, as a share of the spread of the scores that count."""
    real = expected[expected > RULED_OUT / 2]
    return float(np.sqrt(np.sum((expected - found) ** 2) / real.size) / max(real.std(), 1e-6))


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


def _pooled(graphs: Graphs, model: Acceptor, words: Vectors) -> Vectors:
    states = recurrent(graphs, model.stack, words) if model.stack else graphs.spread(words)
    graph, x, settings = graphs.sentences, states.name, model.settings
    times = graph.Range(0, graph.Gather(graph.Shape(graphs.rows), 0), 1)
    real = graph.Less(graph.Unsqueeze(times, [1, 2]), graph.Unsqueeze(graphs.lengths, [1]))
    if settings.pooling == "max":
        masked = graph.Add(x, graph.Where(real, 0.0, -np.inf))
        pooled = graph.ReduceMax(masked, axes=[0], keepdims=0)
    elif settings.pooling == "last":
        last, first = (graph.Gather(own, 0) for own in (graphs.reversed(x), x))
        pooled = graph.Where(np.arange(states.width) < settings.hidden, last, first)
    else:
        liking = graph.linear(x, model.attention.weight) if model.attention else 0.0
        shares = graph.Softmax(graph.Where(real, liking, -np.inf), axis=0)
        pooled = graph.ReduceSum(graph.Mul(x, shares), [0], keepdims=0)
    return Vectors(pooled, states.width)


def _likeness(graph: OnnxGraph, clusters: Clusters, pooled: Vectors) -> str:
    away = graph.Sub(pooled.name, clusters.centre)
    nearest = graph.ReduceMax(graph.MatMul(away, clusters.directions.T), axes=[1], keepdims=0)
    return graph.Div(nearest, graph.Max(graph.ReduceL2(away, axes=[1], keepdims=0), 1e-9))


def _tfidf(model: TfidfScorer, int8: bool) -> Files:
    graph, weighting = OnnxGraph(int8), model.weighting
    rows = graph.lookup(model.weight, graph.input(INT32, ["batch", "features"], "rows"))
    weights = graph.Unsqueeze(graph.input(FLOAT, ["batch", "features"], "weights"), [1])
    scores = graph.Add(graph.Squeeze(graph.MatMul(weights, rows), [1]), model.bias)
    graph.output(scores, FLOAT, ["batch", len(model.labels)], "scores")
    names = {part: list(known) for part, known in weighting.rows.items()}
    return {TEXTS: graph.model("texts"), TERMS: names | {"idf": weighting.idf}}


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
        case TransformerEmbedder():
            return [_mixed_layers(graphs, embedding)]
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
    kind = "any_case_pieces" if embedding.pieces.any_case else "pieces"
    rule = {"type": kind, "unknown": embedding.pieces.unknown, "most": MOST_PIECES}
    ids = graphs.word_input(rule, embedding.rules)
    real = graph.GreaterOrEqual(ids, np.int32(0))
    shares = graph.Cast(real, to=FLOAT)
    shares = graph.Div(shares, graph.ReduceSum(shares, [1]))
    first = graph.Equal(graph.Range(0, graph.Gather(graph.Shape(ids), 1), 1), 0)
    shares = graph.Div(graph.Add(shares, graph.Cast(first, to=FLOAT)), float(STEPS))
    rows = graph.lookup(table.round().to(torch.int8) if embedding.whole else table, ids)
    return graph.Squeeze(graph.MatMul(graph.Unsqueeze(shares, [1]), rows), [1])


def _mixed_layers(graphs: Graphs, embedding: TransformerEmbedder) -> Vectors:
    """Of a teacher. The transformer is a graph of its own, which gives this one its `layers`."""
    graph = graphs.words
    x = graph.input(FLOAT, ["words", len(embedding.read), None], "layers")
    for module in embedding.sentence.modules if embedding.sentence else ():
        if isinstance(module, Dense):
            weights = cast(SentenceHead, embedding.pooled).weights[module.file]
            x = graph.MatMul(x, weights["linear.weight"].float().T)
            x = graph.Add(x, weights.get("linear.bias", torch.zeros(1)).float())
            if module.activation == "GELU":  # which this opset lacks
                x = graph.Mul(graph.Mul(x, 0.5), graph.Add(graph.Erf(graph.Mul(x, 0.5**0.5)), 1.0))
            else:
                x = getattr(graph, module.activation.title())(x)
        else:
            x = graph.Div(x, graph.Max(graph.ReduceL2(x, axes=[-1]), 1e-12))
    shares = embedding.scalars.softmax(0)[:, None] / embedding.deviation
    mixed = graph.ReduceSum(graph.Mul(graph.Sub(x, embedding.mean), shares), [1], keepdims=0)
    return Vectors(mixed, embedding.width, True)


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


@dataclass
class Check:
    examples: int
    same: int  # with equal predictions
    error: float  # the scores' root mean square difference, as a share of their spread
    scores: tuple[float, float] | None  # the original's and the export's, if there are labels


def dev_examples(model: Exportable, prepared: Path | None, files: list[Path]) -> list[Worded]:
    if files:
        return LooseFiles.for_task(files, model.task, {}).examples()
    rows, example = read_jsonl(prepared) if prepared else [], task_kind(model.task.kind).example
    return [example_of(example, row) for row in rows]


def check(
    model: Exportable, original: Exportable, exported: Predictor, dev: list[Worded], int8: bool
) -> Check:
    """Scores decide whether it passes, because a near tie can change a prediction harmlessly.

    ``model`` is the ``original`` less any words that were dropped. Answers are compared with the
    original's, so that they show what dropping cost.
    """
    task, examples = model.task, dev or _made_up(original)
    scores = [one.scores(examples) for one in (model, exported.scorer)]
    error = relative_error(*scores)
    if not error <= _TOLERATED[int8]:
        remedy = "Export it without int8." if int8 else "Upgrade unrolled and onnxruntime."
        problem = f"The export's scores differ from the model's by {error:.1%}"
        raise UserError(f"{problem}, so it was not written. {remedy}")
    if original is not model:
        scores[0] = original.scores(examples)
    decoders = zip((model.decoder(), exported.decoder), scores, strict=True)
    first, second = (decoder.best(examples, rows) for decoder, rows in decoders)
    same, metric = sum(a == b for a, b in zip(first, second, strict=True)), None
    if dev:
        scorer = metric_of(task.kind, dev, task.metric)
        metric = (scorer.score(first), scorer.score(second))
    return Check(len(examples), same, error, metric)


def _made_up(model: Exportable) -> list[Worded]:
    """Its own words in no order, some in capitals, and some that it lacks."""
    known = (
        model.weighting.rows["terms"] if isinstance(model, TfidfScorer) else model.vocabulary.words
    )
    words, draw = [*filter(None, list(known)[:2000]), "Qzx", "été", "1,024"], random.Random(0)
    words += [word.title() for word in words[::4]]
    return [Labelled(draw.choices(words, k=1 + number % 40)) for number in range(200)]
