# The best translators of Multi30k that two cores train in an hour or two.
# Multi30k is for non-commercial use only: see docs/data.md.
format: 1
name: translation-long

datasets: [multi30k]

tasks:
  translation:  # German to English, with one table of subwords for both
    kind: translation
    data: {source: multi30k, languages: [de, en], source_pieces: 5000}
    model: {hidden: 192, piece_size: 192, dropout: 0.3}
    training:
      epochs: 12
      batch_tokens: 1536
      optimizer: muon
      learning_rate: 0.007
      weight_decay: 0.2
      evaluations_per_epoch: 0.25

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  narrow: {task: translation, embedding: random}
  deep:
    task: translation
    embedding: random
    seed: 2
    change: {model: &two {layers: 2, dropout: 0.25}, training: {learning_rate: 0.005}}
  deep-averaged:  # the rate stays high, and the last epochs' weights are averaged
    task: translation
    embedding: random
    seed: 3
    change: {model: *two, training: {learning_rate: 0.005, schedule: constant, average: 0.35}}
  wide:
    task: translation
    embedding: random
    seed: 4
    change:
      model: {hidden: 320, piece_size: 256, dropout: 0.35, word_dropout: 0.1}
      training: {epochs: 16, learning_rate: 0.005}
  backward: {task: translation, embedding: random, seed: 5, change: {model: {right_to_left: true}}}

ensembles:
  three: {task: translation, of: [narrow, deep, deep-averaged], beams: [5, 12]}
  four: {task: translation, of: [narrow, deep, deep-averaged, wide], beams: [12], length_penalty: 0.7}

corpora:
  english:
    text: {source: multi30k, format: text, train: train.en.gz, dev: val.en.gz, test: test*.en.gz}

language_models:
  kn5: {kind: kneser_ney, corpus: english, order: 5}

rescoring:
  rescored:
    task: translation
    lists: deep-averaged
    beam: 24
    translators: [narrow, deep, wide, backward]
    language_model: kn5
