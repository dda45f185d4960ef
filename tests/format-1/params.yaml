name: tiny
compute:
  device: cpu
datasets: []
files:
  text: inputs/text.txt
  names: inputs/names.conll
  pairs: inputs/pairs
  moods: inputs/moods.csv
corpora:
  plain:
    text: text
word2vec:
  word2vec:
    corpus: plain
    size: 8
    epochs: 2
    min_count: 1
bilm:
  bilm:
    corpus: plain
    model:
      hidden: 8
      characters: &id001
        size: 4
        filters:
          2: 4
          3: 4
        highways: 1
        max_bytes: 8
      samples: 8
      tied_words: true
      dropout: 0.1
    training:
      batch_tokens: 256
      evaluations_per_epoch: 2
tasks:
  ner:
    kind: tagging
    data:
      source: names
      language: fr
    model:
      hidden: 8
      word_size: 8
      characters: *id001
    training:
      epochs: 8
      batch_tokens: 64
      learning_rate: 0.02
  translation:
    kind: translation
    data:
      source: pairs
      train:
      - all.en
      - all.fr
      source_pieces: 340
    model:
      hidden: 8
      piece_size: 8
    training:
      epochs: 1
    decoding:
      beam: 2
  moods:
    kind: classification
    data:
      source: moods
    model:
      hidden: 8
      characters:
        size: 4
        filters:
          2: 4
          3: 4
        highways: 1
        max_bytes: 8
    training:
      epochs: 3
  words:
    kind: labelling
    data:
      source: names
    model:
      hidden: 8
      characters:
        size: 4
        filters:
          2: 4
          3: 4
        highways: 1
        max_bytes: 8
    training:
      epochs: 3
grid:
  tasks:
  - ner
  embeddings:
  - bilm
  seeds:
  - 1
variants:
  translator:
    task: translation
    embedding: word2vec
  own-moods:
    task: moods
    embedding: random
  own-words:
    task: words
    embedding: random
language_models:
  kn:
    kind: kneser_ney
    corpus: plain
    order: 2
