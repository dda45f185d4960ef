# A transformer teaches a small recurrent model. CoNLL-2003, MPQA and Reuters-21578 have
# restricted terms: see docs/data.md.
format: 1
name: teach

compute:
  device: auto
  tracking: afterwards

datasets: [conll2003, banking77, sst, mpqa_opexps, lm1b_heldout, reuters21578]

pretrained:  # run those two studies first, or point these at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}
  contextual: {from: results/pretrain/embeddings/bilm}

transformers:
  roberta: {model: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}
  minilm:
    model: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    layers: [6]

pieces:
  cased: {transformer: roberta}
  uncased: {transformer: minilm}

stacks:
  bilm: {of: [contextual, word2vec]}
  tables: {of: [cased, word2vec]}

tasks:
  ner:
    kind: tagging
    data: {source: conll2003}
    model: {hidden: 128, scheme: bio, document_votes: 2}
    fractions: [0.01, 0.1, 1]
    shrink_dev: true
    calibrate: true
  intents:
    kind: classification
    data: {source: banking77, per_class: 10, stratify: true}
    tfidf: true
    calibrate: true
  sst2:
    kind: classification
    data: {source: sst, relabel: {"0": negative, "1": negative, "2": null, "3": positive, "4": positive}}
    model: {hidden: 128, word_size: 100, dropout: 0.4, phrase_weight: 3}
    training: {epochs: 5, batch_tokens: 1024, learning_rate: 0.004}
  dse:
    kind: tagging
    data: {source: mpqa_opexps, layer: dse, folds: 3}
    metric: proportional_f1
    model:
      {hidden: 64, layers: 2, min_count: 2, word_dropout: 0.2, output: softmax, outside_weight: 0.3}
    training: {epochs: 3, batch_tokens: 1024, learning_rate: 0.006, evaluations_per_epoch: 0.334}

unlabelled:
  news: {task: ner}
  more: {task: ner, text: [lm1b_heldout, reuters21578], words: 400000}
  questions: {task: intents}
  reviews: {task: sst2, variations: 2}
  opinions: {task: dse}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  ner-teacher-1: &tagger
    task: ner
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, characters: null, shortcut: true, hidden: 64, dropout: 0.5}
      training: {epochs: 5, batch_tokens: 256, learning_rate: 0.002, evaluations_per_epoch: 0.2}
      keep_models: true
  intents-teacher-1: &classifier
    task: intents
    embedding: minilm
    system: teacher
    change:
      model: {word_size: 0, characters: null, layers: 0, pooling: mean}
      training: {epochs: 30, learning_rate: 0.003, evaluations_per_epoch: 0.034}
  sst2-teacher-1: &critic
    task: sst2
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, characters: null, hidden: 64}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.002}
  dse-teacher-1: &opinions
    task: dse
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, characters: null, layers: 1}
      training: {epochs: 2, batch_tokens: 512, learning_rate: 0.003, evaluations_per_epoch: 0.5}
      keep_models: true

students:
  ner-student-1: &ner
    task: ner
    embedding: tables
    system: student
    teachers: [ner-teacher-1]
    text: news
    change:
      model: {layers: 2, output: softmax, dropout: 0.35, word_dropout: 0.6, min_count: 2}
      training:
        {epochs: 5, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.2}
  more: {<<: *ner, system: more, text: more}
  intents-student-1: &intents
    task: intents
    embedding: uncased
    system: student
    teachers: [intents-teacher-1]
    text: questions
    vector_weight: 8
    change:
      model: {dropout: 0.1, word_dropout: 0.4, min_count: 2, characters: null, pooling: mean}
      training:
        {epochs: 7, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.143}
  sst2-student-1: &sst2
    task: sst2
    embedding: tables
    system: student
    teachers: [sst2-teacher-1]
    text: reviews
    gold_share: 0.5
    vector_weight: 1
    change:
      model: {characters: null, word_dropout: 0.3, dropout: 0.3}
      training: {epochs: 2}
  dse-student-1: &dse
    task: dse
    embedding: tables
    system: student
    teachers: [dse-teacher-1]
    text: opinions
    change:
      model: {characters: null}
