# Our best taggers of MPQA, which is for research only: see docs/data.md.
format: 1
name: opinion-long

datasets: [mpqa_opexps]

pretrained:  # run those two studies first, or point these at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}
  contextual: {from: results/pretrain/embeddings/bilm}

stacks:
  bilm: {of: [contextual, word2vec]}

tasks:
  dse: &expressions
    kind: tagging
    balance: false
    data: {source: mpqa_opexps, layer: dse, folds: 10}
    metric: proportional_f1
    model: {hidden: 64, layers: 2, min_count: 2, word_dropout: 0.5, dropout: 0.4, outside_weight: 0.5}
    training:
      epochs: 4
      batch_tokens: 1024
      optimizer: muon
      learning_rate: 0.006
      weight_decay: 0.1
      evaluations_per_epoch: 0.25
  ese:
    <<: *expressions
    data: {source: mpqa_opexps, layer: ese, folds: 10}

grid:
  tasks: [dse, ese]
  embeddings: [bilm]
  seeds: [1]
