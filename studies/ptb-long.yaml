# The best language model of the Penn Treebank that one core trains in an afternoon.
# Its terms are restricted: see docs/data.md.
format: 1
name: ptb-long

datasets: [ptb]

corpora:
  ptb: {text: ptb}

language_models:
  kn5: {kind: kneser_ney, corpus: ptb, min_count: 1, order: 5}
  lstm:
    kind: recurrent
    corpus: ptb
    min_count: 1
    model:
      hidden: 512
      spelling: true
      dropout: 0.47
      variational: true
      weight_dropout: 0.4
      embedding_dropout: 0.1
    training:
      epochs: 50
      batch_tokens: 2048
      learning_rate: 0.005
      warmup: 0.02
      weight_decay: 0.15
      clip: 0.5
      average: 0.2
      evaluations_per_epoch: 0.2

adapted:
  cache: {model: lstm, cache: 2000}
  dynamic_and_cache:
    model: lstm
    cache: 2000
    dynamic: {decay: 0.002, learning_rates: [0.00008, 0.00012, 0.00018, 0.00027]}

mixtures:
  static_mixture: {models: [kn5, lstm]}
  adapted_mixture: {models: [kn5, cache, dynamic_and_cache]}

grid: {tasks: [], embeddings: [], seeds: [1]}
