# Spans that nest, and several labels a text.
format: 1
name: nested-and-multilabel

datasets: [litbank_entities, goemotions]

pretrained:  # run that study first, or point this at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}

transformers:
  roberta:
    model: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
    precision: bfloat16

pieces:
  cased: {transformer: roberta, size: 192}

stacks:
  tables: {of: [cased, word2vec]}

tasks:
  entities:
    kind: spans
    data: {source: litbank_entities}
    model: {hidden: 128, layers: 2, dropout: 0.35, word_dropout: 0.4, min_count: 2, characters: null}
    training: {epochs: 13, batch_tokens: 512, learning_rate: 0.005, evaluations_per_epoch: 0.231}
  emotions:
    kind: multilabel
    data: {source: goemotions}
    metric: macro_f1
    model: {hidden: 128, dropout: 0.3, word_dropout: 0.3, min_count: 3, characters: null}
    training: {epochs: 3, batch_tokens: 1024, learning_rate: 0.005, evaluations_per_epoch: 0.334}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  spans-1: &spans {task: entities, embedding: tables, system: spans}
  spans-2: {<<: *spans, seed: 2}
  spans-3: {<<: *spans, seed: 3}
  flat-1: &flat {task: entities, embedding: tables, system: flat, change: {model: {flat: true}}}
  flat-2: {<<: *flat, seed: 2}
  flat-3: {<<: *flat, seed: 3}
  entities-teacher-1: &entities-teacher
    task: entities
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, layers: 1, heads: 1, shortcut: true, dropout: 0.3}
      training: {epochs: 6, learning_rate: 0.003, evaluations_per_epoch: 0.334}
  entities-teacher-2: {<<: *entities-teacher, seed: 2}
  entities-teacher-3: {<<: *entities-teacher, seed: 3}

  emotions-1: &emotions {task: emotions, embedding: tables, system: recurrent}
  emotions-2: {<<: *emotions, seed: 2}
  emotions-3: {<<: *emotions, seed: 3}

report:
  baselines: {entities: flat}
