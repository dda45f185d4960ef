# A transformer teaches a small recurrent model. CoNLL-2003, MPQA and Reuters-21578 have
# restricted terms: see docs/data.md.
format: 1
name: teach

datasets: [conll2003, banking77, sst, mpqa_opexps, lm1b_heldout, reuters21578]

pretrained:  # run that study first, or point this at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}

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

tasks:
  ner:
    kind: tagging
    balance: false
    data: {source: conll2003}
    model: {hidden: 128, document_votes: 2}
    fractions: [0.01, 0.1]
  intents:
    kind: classification
    data: {source: banking77, per_class: 10}
    self_training: false
  sst2:
    kind: classification
    data: {source: sst, relabel: {"0": negative, "1": negative, "2": null, "3": positive, "4": positive}}
    tfidf: false
    model: {hidden: 128, word_size: 100, dropout: 0.4, phrase_weight: 3}
    training: {epochs: 5, batch_tokens: 1024, learning_rate: 0.004}
  dse:
    kind: tagging
    balance: false
    data: {source: mpqa_opexps, layer: dse, folds: 3}
    metric: proportional_f1
    model:
      {hidden: 64, layers: 2, min_count: 2, word_dropout: 0.2, output: softmax, outside_weight: 0.3}
    training: {epochs: 3, batch_tokens: 1024, learning_rate: 0.006, evaluations_per_epoch: 0.334}

unlabelled:
  news: {task: ner}
  more: {task: ner, text: [lm1b_heldout, reuters21578], words: 250000, picking: typical}
  questions: {task: intents}
  reviews: {task: sst2, variations: 1}
  opinions: {task: dse}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  # Without a teacher, as tuned in transfer.yaml.
  few-random-1: &few-random
    task: ner
    embedding: random
    system: random
    change:
      model: &tagger
        layers: 2
        word_size: 100
        word_dropout: 0.2
        characters: {filters: {2: 32, 3: 64, 4: 32}, highways: 0}
        scheme: bio
      training: {epochs: 8, batch_tokens: 512, learning_rate: 0.005, evaluations_per_epoch: 0.25}
  few-random-2: {<<: *few-random, seed: 2}
  few-random-3: {<<: *few-random, seed: 3}
  few-word2vec-1: &few-word2vec
    task: ner
    embedding: word2vec
    system: word2vec
    change:
      model: {<<: *tagger, word_dropout: 0.6}
      training: {epochs: 6, batch_tokens: 512, learning_rate: 0.005, evaluations_per_epoch: 0.25}
  few-word2vec-2: {<<: *few-word2vec, seed: 2}
  few-word2vec-3: {<<: *few-word2vec, seed: 3}
  intents-random-1: &intents-random
    task: intents
    embedding: random
    system: random
    change: {training: {epochs: 30, batch_tokens: 256, evaluations_per_epoch: 0.034}}
  intents-random-2: {<<: *intents-random, seed: 2}
  intents-random-3: {<<: *intents-random, seed: 3}

  few-teacher-1: &few-teacher
    task: ner
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, characters: null, shortcut: true, hidden: 64, dropout: 0.5, scheme: bio,
              heads: 1}
      training: {epochs: 5, batch_tokens: 256, learning_rate: 0.002, evaluations_per_epoch: 0.2}
      keep_models: true
  few-teacher-2: {<<: *few-teacher, seed: 2}
  few-teacher-3: {<<: *few-teacher, seed: 3}
  all-teacher-1: &all-teacher
    task: ner
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, characters: null, shortcut: true, dropout: 0.3, heads: 1}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.003, evaluations_per_epoch: 0.334}
      fractions: [1]
  all-teacher-2: {<<: *all-teacher, seed: 2}
  all-teacher-3: {<<: *all-teacher, seed: 3}

  intents-teacher-1: &intents-teacher
    task: intents
    embedding: minilm
    system: teacher
    change:
      model: {word_size: 0, characters: null, layers: 0, pooling: mean}
      training: {epochs: 30, learning_rate: 0.003, evaluations_per_epoch: 0.034}
  intents-teacher-2: {<<: *intents-teacher, seed: 2}
  intents-teacher-3: {<<: *intents-teacher, seed: 3}

  sst2-teacher-1: &sst2-teacher
    task: sst2
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, characters: null, hidden: 64}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.002}
  sst2-teacher-2: {<<: *sst2-teacher, seed: 2}
  sst2-teacher-3: {<<: *sst2-teacher, seed: 3}

  dse-teacher-1: &dse-teacher
    task: dse
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, characters: null, layers: 1, heads: 1}
      training: {epochs: 2, batch_tokens: 512, learning_rate: 0.003, evaluations_per_epoch: 0.5}
      keep_models: true
  dse-teacher-2: {<<: *dse-teacher, seed: 2}
  dse-teacher-3: {<<: *dse-teacher, seed: 3}

students:
  few-student-1: &few-student
    task: ner
    embedding: tables
    system: student
    teachers: [few-teacher-1]
    text: news
    gold_share: 0.2
    recased: 0
    change:
      model: {layers: 2, output: softmax, dropout: 0.35, word_dropout: 0.6, min_count: 2}
      training: {epochs: 5, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.2}
  few-student-2: {<<: *few-student, seed: 2, teachers: [few-teacher-2]}
  few-student-3: {<<: *few-student, seed: 3, teachers: [few-teacher-3]}
  all-student-1: &all-student
    <<: *few-student
    teachers: [all-teacher-1]
    text: more
    change:
      model: {layers: 2, output: softmax, dropout: 0.25, word_dropout: 0.5, min_count: 2}
      training: {epochs: 4, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.25}
      fractions: [1]
  all-student-2: {<<: *all-student, seed: 2, teachers: [all-teacher-2]}
  all-student-3: {<<: *all-student, seed: 3, teachers: [all-teacher-3]}

  intents-student-1: &intents-student
    task: intents
    embedding: uncased
    system: student
    teachers: [intents-teacher-1]
    text: questions
    gold_share: 0.2
    recased: 0
    vector_weight: 8
    change:
      model: {dropout: 0.1, word_dropout: 0.4, min_count: 2, characters: null, pooling: mean}
      training:
        epochs: 7
        batch_tokens: 768
        optimizer: muon
        learning_rate: 0.005
        evaluations_per_epoch: 0.143
  intents-student-2: {<<: *intents-student, seed: 2, teachers: [intents-teacher-2]}
  intents-student-3: {<<: *intents-student, seed: 3, teachers: [intents-teacher-3]}

  sst2-student-1: &sst2-student
    task: sst2
    embedding: tables
    system: student
    teachers: [sst2-teacher-1]
    text: reviews
    gold_share: 0.5
    recased: 0
    vector_weight: 1
    change:
      model: {characters: null, word_dropout: 0.3, dropout: 0.3}
      training: {epochs: 3}
  sst2-student-2: {<<: *sst2-student, seed: 2, teachers: [sst2-teacher-2]}
  sst2-student-3: {<<: *sst2-student, seed: 3, teachers: [sst2-teacher-3]}

  dse-student-1: &dse-student
    task: dse
    embedding: tables
    system: student
    teachers: [dse-teacher-1]
    text: opinions
    gold_share: 0.2
    recased: 0
    change:
      model: {characters: null}
  dse-student-2: {<<: *dse-student, seed: 2, teachers: [dse-teacher-2]}
  dse-student-3: {<<: *dse-student, seed: 3, teachers: [dse-teacher-3]}

report:
  notes:
    - >-
      With 1% and 10% of CoNLL-2003's labels, and on banking77, the rest of the training text, without
      its labels, is the student's raw text. With all of CoNLL-2003's labels, the raw text is 250,000
      words of other news. Dev and test text is removed from it.
    - >-
      On the same three MPQA folds, the opinion study's test proportional F1 for DSE is 67.6 with the
      biLM, 65.4 with word2vec and 63.6 with no pretraining. On SST-2, the six-task study's biLM has 85.6.
