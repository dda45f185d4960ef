# What to label next, with the true labels standing in for the annotator, and what a word list
# is worth. CoNLL-2003 has restricted terms: see docs/data.md.
format: 1
name: labelling

datasets: [conll2003, conllpp, banking77]

pretrained:  # run that study first, or point this at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}
  names: {from: studies/names.tsv, word_list: true}

transformers:
  roberta:
    model: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
    precision: bfloat16
  minilm:
    model: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    layers: [6]
    precision: bfloat16

pieces:
  cased: {transformer: roberta, size: 192}
  uncased: {transformer: minilm, size: 192}

stacks:
  tables: {of: [cased, word2vec]}
  word2vec-names: {of: [word2vec, names]}
  roberta-names: {of: [roberta, names]}

tasks:
  ner:
    kind: tagging
    balance: false
    data: {source: conll2003}
    model: {hidden: 128, document_votes: 2}
    fractions: [0.01, 0.02, 0.03, 0.05, 0.1]
    picking: words
  intents:
    kind: classification
    data: {source: banking77}
    fractions: [0.02, 0.035, 0.05, 0.075, 0.1]
    self_training: false
    tfidf: false

unlabelled:
  news: {task: ner}
  questions: {task: intents}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  teacher-1: &teacher
    task: ner
    embedding: roberta
    system: teacher
    change: &head
      model: {word_size: 0, characters: null, shortcut: true, hidden: 64, dropout: 0.5, scheme: bio,
              heads: 1}
      training: {epochs: 5, batch_tokens: 256, learning_rate: 0.002, evaluations_per_epoch: 0.2}
      keep_models: true
  teacher-2: {<<: *teacher, seed: 2}
  teacher-3: {<<: *teacher, seed: 3}
  asking-1: &asking
    <<: *teacher
    system: teacher-suggested
    change: {<<: *head, picking: suggested}
  asking-2: {<<: *asking, seed: 2}
  asking-3: {<<: *asking, seed: 3}

  all-teacher-1: &all-teacher  # for benchmarks/audit.py
    <<: *teacher
    system: all-labels
    change:
      model: {word_size: 0, characters: null, shortcut: true, dropout: 0.3, heads: 1}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.003, evaluations_per_epoch: 0.334}
      fractions: [1]
  all-teacher-2: {<<: *all-teacher, seed: 2}
  all-teacher-3: {<<: *all-teacher, seed: 3}

  teacher-names-1: &teacher-names
    task: ner
    embedding: roberta-names
    system: teacher-names
    change: {<<: *head, fractions: [0.01]}
  teacher-names-2: {<<: *teacher-names, seed: 2}
  teacher-names-3: {<<: *teacher-names, seed: 3}
  word2vec-1: &word2vec
    task: ner
    embedding: word2vec
    system: word2vec
    change:
      model:
        layers: 2
        word_size: 100
        word_dropout: 0.6
        characters: {filters: {2: 32, 3: 64, 4: 32}, highways: 0}
        scheme: bio
      training: {epochs: 6, batch_tokens: 512, learning_rate: 0.005, evaluations_per_epoch: 0.25}
      fractions: [0.01]
  word2vec-2: {<<: *word2vec, seed: 2}
  word2vec-3: {<<: *word2vec, seed: 3}
  word2vec-names-1: &word2vec-names {<<: *word2vec, embedding: word2vec-names, system: word2vec-names}
  word2vec-names-2: {<<: *word2vec-names, seed: 2}
  word2vec-names-3: {<<: *word2vec-names, seed: 3}

  intents-teacher-1: &intents-teacher
    task: intents
    embedding: minilm
    system: teacher
    change: &classes
      model: {word_size: 0, characters: null, layers: 0, pooling: mean}
      training: {epochs: 9, learning_rate: 0.003, evaluations_per_epoch: 0.112}
      keep_models: true
  intents-teacher-2: {<<: *intents-teacher, seed: 2}
  intents-teacher-3: {<<: *intents-teacher, seed: 3}
  intents-asking-1: &intents-asking
    <<: *intents-teacher
    system: teacher-suggested
    change: {<<: *classes, picking: suggested}
  intents-asking-2: {<<: *intents-asking, seed: 2}
  intents-asking-3: {<<: *intents-asking, seed: 3}

students:
  student-1: &student
    task: ner
    embedding: tables
    system: student
    teachers: [teacher-1]
    text: news
    gold_share: 0.2
    recased: 0
    change: &pupil
      model: {layers: 1, output: softmax, dropout: 0.35, word_dropout: 0.6, min_count: 2}
      training: {epochs: 4, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.25}
      fractions: [0.02, 0.05, 0.1]
  student-2: {<<: *student, seed: 2, teachers: [teacher-2]}
  student-3: {<<: *student, seed: 3, teachers: [teacher-3]}
  told-1: &told
    <<: *student
    system: student-suggested
    teachers: [asking-1]
    change: {<<: *pupil, picking: suggested}
  told-2: {<<: *told, seed: 2, teachers: [asking-2]}
  told-3: {<<: *told, seed: 3, teachers: [asking-3]}

  intents-student-1: &intents-student
    task: intents
    embedding: uncased
    system: student
    teachers: [intents-teacher-1]
    text: questions
    gold_share: 0.2
    recased: 0
    vector_weight: 8
    change: &small
      model: {dropout: 0.1, word_dropout: 0.4, min_count: 2, characters: null, pooling: mean}
      training:
        {epochs: 5, batch_tokens: 768, optimizer: muon, learning_rate: 0.005, evaluations_per_epoch: 0.2}
      fractions: [0.05, 0.1]
  intents-student-2: {<<: *intents-student, seed: 2, teachers: [intents-teacher-2]}
  intents-student-3: {<<: *intents-student, seed: 3, teachers: [intents-teacher-3]}
  intents-told-1: &intents-told
    <<: *intents-student
    system: student-suggested
    teachers: [intents-asking-1]
    change: {<<: *small, picking: suggested}
  intents-told-2: {<<: *intents-told, seed: 2, teachers: [intents-asking-2]}
  intents-told-3: {<<: *intents-told, seed: 3, teachers: [intents-asking-3]}

report:
  baselines: {ner: teacher, intents: teacher}
  examples: 0
  notes:
    - >-
      The study's answer is in the tables by fraction of the labels. Each task's first table has
      only what was trained on all of them, which for banking77 is the baselines.
    - >-
      The word list, studies/names.tsv, was written by a language model from general knowledge.
