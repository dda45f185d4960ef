# Multi30k German to English, which is for non-commercial use only: see docs/data.md.
format: 1
name: translation

datasets: [multi30k]

tasks:
  ladder:  # every rung gets the same batches, the same number of times
    kind: translation
    data: &data {source: multi30k, languages: [de, en], source_pieces: 5000, target_pieces: 3000}
    model: {hidden: 128, piece_size: 128, dropout: 0.1}
    training: &training
      epochs: 2
      batch_tokens: 1536
      optimizer: muon
      learning_rate: 0.008
      weight_decay: 0.1
      evaluations_per_epoch: 0.5
  translation:
    kind: translation
    data: *data
    model: {hidden: 192, piece_size: 192, dropout: 0.2}
    training: {<<: *training, epochs: 5, learning_rate: 0.007, evaluations_per_epoch: 0.4}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  shared: &rung
    task: ladder
    embedding: random
    change: &elman
      training: {learning_rate: 0.003}
      model: &shared
        {cell: elman_tanh, shared: true, previous_word: false, bidirectional: false, attention: none}
  separate: {<<: *rung, change: {<<: *elman, model: &separate {<<: *shared, shared: false}}}
  summary:
    <<: *rung
    change: {<<: *elman, model: &summary {<<: *separate, summary: true, previous_word: true}}
  deep: {<<: *rung, change: {<<: *elman, model: &deep {<<: *summary, layers: 2}}}
  reversed: {<<: *rung, change: {<<: *elman, model: {<<: *deep, reverse: true}}}
  bidirectional: {<<: *rung, change: {<<: *elman, model: &both {<<: *deep, bidirectional: true}}}
  gru: {<<: *rung, change: {model: {<<: *both, cell: gru}}}
  lstm: {<<: *rung, change: {model: &lstm {<<: *both, cell: lstm}}}
  additive: {<<: *rung, change: {model: {<<: *lstm, attention: additive}}}
  multiplicative: {<<: *rung, change: {model: &attending {<<: *lstm, attention: multiplicative}}}
  feeding: {<<: *rung, change: {model: {<<: *attending, input_feeding: true}}}
  # Sutskever's network, which has only its final state to go on.
  forward-lstm: {<<: *rung, change: {model: &plain {<<: *lstm, bidirectional: false, summary: false}}}
  reversed-lstm: {<<: *rung, change: {model: {<<: *plain, reverse: true}}}

  seed-1: &single {task: translation, embedding: random, system: random}
  seed-2: {<<: *single, seed: 2}
  seed-3: {<<: *single, seed: 3}
  seed-4: {<<: *single, seed: 4}
  seed-5: {<<: *single, seed: 5}

ensembles:
  one: &ensemble {task: translation, of: [seed-1], beams: [1, 2, 12]}
  two: {<<: *ensemble, of: [seed-1, seed-2]}
  five: {<<: *ensemble, of: [seed-1, seed-2, seed-3, seed-4, seed-5]}

corpora:
  english:
    text: {source: multi30k, format: text, train: train.en.gz, dev: val.en.gz, test: test*.en.gz}

language_models:
  kn5: {kind: kneser_ney, corpus: english, order: 5}

rescoring:
  rescored:  # a weaker system's lists
    task: translation
    lists: multiplicative
    beam: 12
    translators: [seed-1, seed-2]
    language_model: kn5

probes:
  translators:
    german:
      variants: [shared, summary, lstm, multiplicative, seed-1]
      attention: seed-1
      sentences:
        - Ein alter Mann hat seinem Hund einen roten Ball gegeben.
        - Zwei Kinder sehen zu, wie ihre Mutter einen Kuchen backt.
        - Vor dem Bahnhof spielt eine junge Frau Geige.
        - Ein Radfahrer, der einen gelben Helm trägt, fährt über eine Brücke.
        - Drei Arbeiter in blauen Jacken reparieren im Regen ein Dach, während ein Junge mit seinem
          kleinen Hund auf der anderen Straßenseite auf den Bus wartet.
        - Den Mann beißt der Hund.
        - Die Regierung hat gestern die Steuern erhöht.
      encoder: lstm
      groups:
        - - [Ein Hund jagt eine Katze., Ein Hund verfolgt eine Katze., Eine Katze wird von einem Hund gejagt.]
          - [Eine Katze jagt einen Hund., Eine Katze verfolgt einen Hund., Ein Hund wird von einer Katze gejagt.]
        - - - Ein Mann gibt einer Frau im Park ein Buch.
            - Im Park gibt ein Mann einer Frau ein Buch.
            - Ein Mann reicht einer Frau im Park ein Buch.
          - - Eine Frau gibt einem Mann im Park ein Buch.
            - Im Park gibt eine Frau einem Mann ein Buch.
            - Eine Frau reicht einem Mann im Park ein Buch.

report:
  ladders:
    ladder:
      separate: shared
      summary: separate
      deep: summary
      reversed: deep
      bidirectional: deep
      gru: bidirectional
      lstm: bidirectional
      additive: lstm
      multiplicative: lstm
      feeding: multiplicative
      forward-lstm: lstm
      reversed-lstm: forward-lstm
  lengths:
    ladder: [forward-lstm, reversed-lstm, lstm, multiplicative]
  notes:
    - The Elman rungs train at a learning rate of 0.003, which suits them better than the others' 0.008.
    - >-
      Published on WMT'14 English to French, with 400 times our pairs (Sutskever et al. 2014): BLEU
      26.17 forward and 30.59 reversed; five reversed models 33.00, 34.50 and 34.81 at beams 1, 2 and
      12; a 1000-best list 33.30, rescored 36.5, and its oracle about 45.
    - >-
      Published on Multi30k, lower-cased, tokenized and greedy (bentrevett/pytorch-seq2seq): 13.8
      plain, 20.6 with the summary at each step, 28.3 with attention, and 36.5 for a Transformer.
