# What raw English is worth to a German-to-English translator that has few pairs.
# Multi30k is for non-commercial use only: see docs/data.md.
format: 1
name: back-translation

datasets: [multi30k]

tasks:
  translation:  # on a tenth of the pairs
    kind: translation
    data: {source: multi30k, languages: [de, en], source_pieces: 4000}
    model: {hidden: 128, piece_size: 128, dropout: 0.3}
    training:
      epochs: 7
      batch_tokens: 1024
      optimizer: muon
      learning_rate: 0.007
      weight_decay: 0.7
      evaluations_per_epoch: 0.1
    fractions: [0.1]
    shrink_dev: false

grid: {tasks: [translation], embeddings: [random], seeds: [1, 2, 3]}

unlabelled:  # no text is named, so it is only the English side of the other pairs
  english: {task: translation}

back_translated:
  back-1: &back
    task: translation
    embedding: random
    system: back-translated
    text: english
    change:  # with more pairs, it needs less regularising
      model: {dropout: 0.2}
      training: {epochs: 3, weight_decay: 0.2, evaluations_per_epoch: 0.3}
  back-2: {<<: *back, seed: 2}
  back-3: {<<: *back, seed: 3}

report:
  notes:
    - >-
      random has 2,900 pairs. back-translated has the same pairs, and the English side of the other 26,100 as
      raw text. Both read subwords that were fitted on all the pairs.
    - >-
      The settings of random are as good on dev as the best of six others. back-translated was
      given one setting.
