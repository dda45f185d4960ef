# The best language model of the Penn Treebank that one core trains in an afternoon.
# Its terms are restricted: see docs/data.md.
format: 1
name: ptb-long

compute:
  device: auto

datasets: [ptb]

corpora:
  ptb: {text: ptb}

language_models:
  kn5: {kind: kneser_ney, corpus: ptb, min_count: 1, order: 5}
  lstm:  # the rate stays high, and the last epochs' weights are averaged
    kind: recurrent
    corpus: ptb
    min_count: 1
    model:
      {hidden: 448, dropout: 0.42, variational: true, weight_dropout: 0.35, embedding_dropout: 0.1}
    training:
      epochs: 42
      batch_tokens: 1920
      steps: 40
      learning_rate: 0.004
      schedule: constant
      warmup: 0.02
      weight_decay: 0.12
      clip: 0.5
      average: 0.4
      evaluations_per_epoch: 0.25

adapted:
  cache: {model: lstm, cache: 2000}
  dynamic: {model: lstm, dynamic: {steps: 20, learning_rates: [0.00006, 0.00012, 0.00024, 0.00048]}}

mixtures:
  static_mixture: {models: [kn5, lstm]}
  adapted_mixture: {models: [kn5, cache, dynamic]}

grid: {tasks: [], embeddings: [], seeds: [1]}
