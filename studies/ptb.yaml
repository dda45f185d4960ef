# Language models on the Penn Treebank, whose terms are restricted: see docs/data.md.
format: 1
name: ptb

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
    model: {window: 4, dropout: 0.25}
    training: &classic
      epochs: 8
      steps: 16
      batch_tokens: 2048
      learning_rate: 0.006
      evaluations_per_epoch: 0.25
  elman:
    <<: *recurrent
    model: &sigmoid {cell: elman_sigmoid, dropout: 0.25}
    training: &longer {<<: *classic, epochs: 12, learning_rate: 0.01, evaluations_per_epoch: 0.2}
  elman_one_step: {<<: *recurrent, model: *sigmoid, training: {<<: *longer, steps: 1}}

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

  # Output layers, under a shorter run of the Elman network.
  full_softmax: &output
    <<: *recurrent
    model: &elman {cell: elman_sigmoid, dropout: 0.15, output: full}
    training: {<<: *classic, epochs: 5, learning_rate: 0.012, weight_decay: 0.03}
  classes_30: {<<: *output, model: {<<: *elman, output: class, classes: 30}}
  classes_100: {<<: *output, model: {<<: *elman, output: class, classes: 100}}
  classes_400: {<<: *output, model: {<<: *elman, output: class, classes: 400}}
  classes_1000: {<<: *output, model: {<<: *elman, output: class, classes: 1000}}
  classes_4000: {<<: *output, model: {<<: *elman, output: class, classes: 4000}}
  adaptive_softmax: {<<: *output, model: {<<: *elman, output: adaptive, tied: false}}
  sampled_softmax: {<<: *output, model: {<<: *elman, output: sampled}}

  # Overfitting, which a tenth of the text shows quickly.
  no_regulariser: &overfit
    <<: *recurrent
    fraction: 0.1
    model: {dropout: 0}
    training: &constant {epochs: 12, weight_decay: 0, schedule: constant, evaluations_per_epoch: 0.7}
  with_dropout: {<<: *overfit, model: {dropout: 0.6}}
  with_weight_decay: {<<: *overfit, training: {<<: *constant, weight_decay: 1.5}}

  # Clipping matters under plain SGD. Adam's steps are bounded without it.
  clipped: &clipped
    <<: *overfit
    model: {cell: elman_tanh, hidden: 128, tied: false, dropout: 0}
    training: &sgd
      {optimizer: sgd, epochs: 4, learning_rate: 3, warmup: 0.3, weight_decay: 0, clip: 0.3,
       evaluations_per_epoch: 2}
  unclipped: {<<: *clipped, training: {<<: *sgd, clip: null}}

adapted:
  best_cache: {model: best, cache: 2000}
  best_dynamic: {model: best, dynamic: {steps: 25}}

mixtures:
  with_kn5:
    models: [kn5]
    each: [feed_forward, elman_one_step, elman, tanh, irnn, gru, lstm, lstm_two_layers,
           gated_feedback, full_softmax, classes_30, classes_100, classes_400, classes_1000,
           classes_4000, adaptive_softmax, sampled_softmax]
  static_mixture: {models: [kn5, best, gru, lstm, elman]}
  best_mixture: {models: [kn5, best_cache, best_dynamic, gru, lstm, elman]}

samples:
  best_text:
    model: best
    prompts: [the company said]
    sampling: [{temperature: 0}, {temperature: 0.7}, {temperature: 1}, {top_k: 10}, {top_p: 0.9}]
  kn5_text: {model: kn5, prompts: [the company said]}

jacobians:
  cells: {models: [elman, tanh, irnn, gru, lstm, gated_feedback]}

recall:
  recall_sigmoid: &recall {cell: elman_sigmoid, distances: [5, 10, 20, 50, 100, 200], updates: 400}
  recall_tanh: {<<: *recall, cell: elman_tanh}
  recall_irnn: {<<: *recall, cell: irnn, learning_rate: 0.002}
  recall_gru: {<<: *recall, cell: gru}
  recall_lstm: {<<: *recall, cell: lstm}
  recall_lstm_half_shut: {<<: *recall, cell: lstm, open_gates: false}

grid: {tasks: [], embeddings: [], seeds: [1]}

report:
  tables:
    classic:
      title: The classic models
      systems: [kn5, feed_forward, elman_one_step, elman]
      mixed_with: kn5
      source: Mikolov et al. 2011
      published:
        {kn5: 141, feed_forward: 141, feed_forward+kn5: 118, elman_one_step: 137,
         elman_one_step+kn5: 113, elman: 123, elman+kn5: 106}
      notes:
        - Our networks have tied weights and dropout, and train by AdamW on a sampled softmax.
    cells:
      title: Cells at equal size
      systems: [tanh, irnn, gru, lstm, lstm_two_layers, gated_feedback]
      mixed_with: kn5
      notes:
        - Each has five epochs. tanh and irnn have lower learning rates, and no cell was tuned further.
        - At this size, gated feedback gains nothing over a plain two-layer LSTM.
    output:
      title: Output layers
      systems: [classes_30, classes_100, classes_400, classes_1000, classes_4000, full_softmax,
                adaptive_softmax, sampled_softmax]
      mixed_with: kn5
      source: >-
        Mikolov et al. 2011, where an epoch took 12.8, 9.1, 10.9, 16.1 and 44.4 minutes with
        classes and 154 with the full softmax
      published:
        {classes_30: 134, classes_100: 136, classes_400: 134, classes_1000: 131, classes_4000: 127,
         full_softmax: 123, classes_30+kn5: 112, classes_100+kn5: 114, classes_400+kn5: 112,
         classes_1000+kn5: 111, classes_4000+kn5: 108, full_softmax+kn5: 106}
      notes:
        - These are five-epoch runs. With kn5, 4,000 classes and the full softmax fall short of the published figures.
    modern:
      title: Regularised, adapted and mixed
      systems: [quick, best, static_mixture, best_cache, best_dynamic, best_mixture]
      source: >-
        Zaremba et al. 2014 for the small LSTM beside quick (their large one has 78.4), Merity et
        al. 2017 for a much larger LSTM alone and with a cache, and Krause et al. 2017 for it with
        dynamic evaluation
      published: {quick: 114.5, best: 57.3, best_cache: 52.8, best_dynamic: 51.1}
      notes:
        - The dynamic rate is the largest of the three that were tried, so a larger one may do better.
    overfitting:
      title: Overfitting
      systems: [no_regulariser, with_dropout, with_weight_decay]
      figure: true
    clipping:
      title: Clipping
      systems: [clipped, unclipped]
      figure: true
