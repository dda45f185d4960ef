# Language models on the Penn Treebank, whose terms are restricted: see docs/data.md.
format: 1
name: ptb

compute:
  device: auto

datasets: [ptb]

corpora:
  ptb: {text: ptb}

language_models:
  kn5: {kind: kneser_ney, corpus: ptb, min_count: 1, order: 5}

  best: &recurrent
    kind: recurrent
    corpus: ptb
    min_count: 1
    model:
      {hidden: 512, dropout: 0.45, variational: true, weight_dropout: 0.35, embedding_dropout: 0.1}
    training:
      epochs: 30
      batch_tokens: 2048
      learning_rate: 0.005
      weight_decay: 0.15
      clip: 0.5
      average: 0.15
      evaluations_per_epoch: 0.2
  quick:  # what benchmarks/language_model.py races
    <<: *recurrent
    model: {hidden: 160, dropout: 0, samples: 256}
    training:
      {epochs: 1.75, steps: 16, learning_rate: 0.011, weight_decay: 0.05, evaluations_per_epoch: 0.5}

  # The classic models, with 200 units.
  feed_forward:
    <<: *recurrent
    kind: feed_forward
    model: {window: 4, dropout: 0.15}
    training: &classic
      epochs: 8
      steps: 16
      batch_tokens: 2048
      learning_rate: 0.006
      evaluations_per_epoch: 0.25
  elman:
    <<: *recurrent
    model: &elman {cell: elman_sigmoid, dropout: 0.15}
    training: &sigmoid {<<: *classic, epochs: 10, learning_rate: 0.012, weight_decay: 0.03}
  elman_one_step: {<<: *recurrent, model: *elman, training: {<<: *sigmoid, steps: 1}}

  # Each has about 320,000 weights besides the same word table.
  tanh:
    <<: *recurrent
    model: &equal {cell: elman_tanh, hidden: 400, word_size: 200, dropout: 0.15}
    training: &equal_training {<<: *classic, epochs: 5, learning_rate: 0.003}
  irnn: {<<: *recurrent, model: {<<: *equal, cell: irnn}, training: {<<: *equal_training, learning_rate: 0.002}}
  gru: &gated
    <<: *recurrent
    model: {<<: *equal, cell: gru, hidden: 220}
    training: {<<: *equal_training, learning_rate: 0.008}
  lstm: {<<: *gated, model: {<<: *equal, cell: lstm, hidden: 200}}
  lstm_two_layers: {<<: *gated, model: {<<: *equal, cell: lstm, hidden: 127, layers: 2}}
  gated_feedback: {<<: *gated, model: {<<: *equal, cell: gated_feedback, hidden: 120, layers: 2}}

  # Output layers, under the same Elman network.
  full_softmax: &output
    <<: *recurrent
    model: {<<: *elman, output: full}
    training: {<<: *sigmoid, epochs: 5}
  classes_30: {<<: *output, model: {<<: *elman, output: class, classes: 30}}
  classes_100: {<<: *output, model: {<<: *elman, output: class, classes: 100}}
  classes_400: {<<: *output, model: {<<: *elman, output: class, classes: 400}}
  classes_1000: {<<: *output, model: {<<: *elman, output: class, classes: 1000}}
  classes_4000: {<<: *output, model: {<<: *elman, output: class, classes: 4000}}
  adaptive_softmax: {<<: *output, model: {<<: *elman, output: adaptive, tied: false}}
  sampled_softmax: {<<: *output, model: *elman}

grid: {tasks: [], embeddings: [], seeds: [1]}
