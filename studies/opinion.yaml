# Opinion expressions in MPQA, which is for research only (see docs/data.md), and opinion targets.
format: 1
name: opinion

datasets: [mpqa_opexps, opener_en]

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
    model:
      {hidden: 64, layers: 2, min_count: 2, word_dropout: 0.2, output: softmax, outside_weight: 0.3}
    training: {epochs: 3, batch_tokens: 1024, learning_rate: 0.006, evaluations_per_epoch: 0.5}
  ese:
    <<: *expressions
    data: {source: mpqa_opexps, layer: ese, folds: 10}
  targets:  # entity-level sentiment
    kind: tagging
    balance: false
    data: {source: opener_en}
    model: {hidden: 64, layers: 2, word_dropout: 0.2, dropout: 0.4}
    training: {epochs: 12, batch_tokens: 512, learning_rate: 0.006}
  depth:  # Irsoy and Cardie's network, on DSE
    kind: tagging
    balance: false
    data: {source: mpqa_opexps, layer: dse, folds: 3}
    metric: proportional_f1
    model:
      cell: elman_relu
      residual: false
      dropout: 0.1
      word_size: 0
      characters: null
      output: softmax
      scheme: bio
      outside_weight: 0.3
    training: {epochs: 3, batch_tokens: 1024, learning_rate: 0.006, evaluations_per_epoch: 0.667}

grid:
  tasks: [dse, ese, targets]
  embeddings: [random, word2vec, bilm]
  seeds: [1]

variants:
  both-24k-1: &depth {task: depth, embedding: word2vec, change: {model: {layers: 1, budget: 24000}}}
  both-24k-2: {<<: *depth, change: {model: {layers: 2, budget: 24000}}}
  both-24k-3: {<<: *depth, change: {model: {layers: 3, budget: 24000}}}
  both-24k-4: {<<: *depth, change: {model: {layers: 4, budget: 24000}}}
  both-24k-5: {<<: *depth, change: {model: {layers: 5, budget: 24000}}}
  right-24k-1: {<<: *depth, change: {model: {layers: 1, budget: 24000, bidirectional: false}}}
  right-24k-2: {<<: *depth, change: {model: {layers: 2, budget: 24000, bidirectional: false}}}
  right-24k-3: {<<: *depth, change: {model: {layers: 3, budget: 24000, bidirectional: false}}}
  right-24k-4: {<<: *depth, change: {model: {layers: 4, budget: 24000, bidirectional: false}}}
  right-24k-5: {<<: *depth, change: {model: {layers: 5, budget: 24000, bidirectional: false}}}
  both-200k-1: {<<: *depth, change: {model: {layers: 1, budget: 200000}}}
  both-200k-2: {<<: *depth, change: {model: {layers: 2, budget: 200000}}}
  both-200k-3: {<<: *depth, change: {model: {layers: 3, budget: 200000}}}
  both-200k-4: {<<: *depth, change: {model: {layers: 4, budget: 200000}}}
  both-200k-5: {<<: *depth, change: {model: {layers: 5, budget: 200000}}}

report:
  baselines: {depth: both-24k-1}
