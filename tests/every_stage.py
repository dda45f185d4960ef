"""The tiny study, grown until it has every kind of stage, task and embedding."""

import yaml
from tiny_encoder import write_encoder
from tiny_study import TRANSLATION_STAGES
from tiny_tasks import MODEL, add_tasks, write_more_inputs

MORE = yaml.safe_load("""
compute.precision: float32
datasets: [shelf]
files.words: inputs/words.tsv
files.semcor: inputs/semcor
files.senses: inputs/senses
corpora.shelved: {text: shelf}
pretrained.glove: {from: inputs/glove.txt}
continued.more: {bilm: bilm, task: ner, training: {batch_tokens: 128}}
stacks: {two: {of: [more, glove]}, three: {of: [two, word2vec]}}
grid.tasks: [ner, pos, classification, entailment, answering, roles, coreference, spans, multilabel]
grid.embeddings: [random]
variants.stacked: {task: ner, embedding: three, change: {model: {hidden: 6}}}
predictions.other: {task: ner, source: names}
averaged.mlp: {task: classification, embedding: word2vec}
language_models.elman:
  kind: recurrent
  corpus: plain
  model: {cell: elman_tanh, hidden: 8}
  training: {epochs: 1, steps: 8, batch_tokens: 128}
adapted.cached: {model: elman, cache: 20, dynamic: {steps: 20}}
mixtures.pairs: {models: [kn2], each: [elman, cached]}
samples.story: {model: kn2, length: 5}
jacobians.reach: {models: [elman], distances: [1, 5], places: 2}
recall.gated: {cell: gru, hidden: 8, distances: [2], updates: 4, repeats: 1}
probes.labels.linear: {embedding: bilm, task: pos, training: {epochs: 1}}
probes.senses.centroids: {embedding: bilm, train: semcor, test: senses}
transformers.encoder: {model: inputs/encoder, precision: float32, tuned_layers: 1}
pieces.table: {transformer: encoder, size: 8}
variants.wise: {task: ner, embedding: encoder, change: {model: {shortcut: true, unfreeze: true}}}
unlabelled.raw: {task: ner, text: text, words: 500}
students.pupil:
  {task: ner, embedding: table, teachers: [wise, stacked], text: raw, vector_weight: 1}
unlabelled.french: {task: translation, text: {source: pairs, train: all.fr}, words: 100}
back_translated.back: {task: translation, embedding: random, text: french}
exports.classification: {}
tasks.folded:
  kind: tagging
  data: {source: names, folds: 2}
  model: {hidden: 6, word_size: 6, characters: null}
  training: {epochs: auto, batch_tokens: 256, learning_rate: 0.02}
variants.whole: {task: folded, embedding: random}
audits.names: {task: ner, embedding: random, folds: 2}
probes.contexts.uses: {embedding: bilm, beside: word2vec, corpus: plain, queries: {Oslo: [Oslo]}}
""")
SHELF = {"title": "Made up", "terms": "None", "citation": "None", "bundled": ["text.txt"]}


def add_every_stage(project):
    (shelf := project.root / "data/catalog/shelf").mkdir(parents=True)
    (shelf / "dataset.yaml").write_text(yaml.safe_dump(SHELF | {"layout": {"format": "lines"}}))
    (shelf / "text.txt").write_bytes((project.root / "inputs/text.txt").read_bytes())
    write_more_inputs(project.root / "inputs")
    write_encoder(project.root / "inputs/encoder")
    add_tasks(project)
    pos = {"kind": "labelling", "data": {"source": "words"}, "model": MODEL}
    project.set("tasks.pos", pos | {"training": {"epochs": 1}})
    for key, value in (TRANSLATION_STAGES | MORE).items():
        project.set(key, value)
