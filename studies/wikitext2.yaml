# The main lessons of studies/ptb.yaml on text with open terms, with smaller and shorter runs.
format: 1
name: wikitext2

datasets: [wikitext2]

corpora:
  wiki: {text: wikitext2}

language_models:
  kn5: {kind: kneser_ney, corpus: wiki, min_count: 1, order: 5}
  lstm: &recurrent
    kind: recurrent
    corpus: wiki
    min_count: 1
    model: &small {cell: lstm, hidden: 128, dropout: 0.05}
    training: &short
      {epochs: 3, steps: 16, batch_tokens: 2048, weight_decay: 0.05, evaluations_per_epoch: 0.3}
  feed_forward: {<<: *recurrent, kind: feed_forward, model: {hidden: 128, dropout: 0.05}}
  elman: {<<: *recurrent, model: &elman {<<: *small, cell: elman_tanh}}
  elman_one_step: {<<: *recurrent, model: *elman, training: {<<: *short, steps: 1}}
  elman_classes: {<<: *recurrent, model: {<<: *elman, output: class, classes: 200}}

adapted:
  lstm_cache: {model: lstm, cache: 2000}

mixtures:
  with_kn5:
    models: [kn5]
    each: [feed_forward, elman_one_step, elman, elman_classes, lstm, lstm_cache]

samples:
  article: {model: lstm, prompts: [The city was], sampling: [{temperature: 0}, {top_p: 0.9}]}

jacobians:
  cells: {models: [elman, lstm]}

grid: {tasks: [], embeddings: [], seeds: [1]}

report:
  tables:
    models:
      title: Language models on WikiText-2
      systems: [kn5, feed_forward, elman_one_step, elman, elman_classes, lstm, lstm_cache]
      mixed_with: kn5
      notes:
        - Empty lines are left out, while published WikiText-2 figures count an end mark for each.
