# A transformer teaches a small recurrent model. CoNLL-2003's terms are restricted: see docs/data.md.
format: 1
name: teach

compute:
  device: auto

datasets: [conll2003, banking77]

transformers:
  roberta: {model: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}
  minilm:
    model: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    layers: [6]

pieces:
  cased: {transformer: roberta}
  uncased: {transformer: minilm}

tasks:
  ner:
    kind: tagging
    data: {source: conll2003}
    model: {hidden: 128, document_votes: 2}
    fractions: [0.1]
    shrink_dev: true
  intents:
    kind: classification
    data: {source: banking77, per_class: 10}
    tfidf: true

unlabelled:
  news: {task: ner}
  questions: {task: intents}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  ner-teacher-1: &tagger
    task: ner
    embedding: roberta
    system: teacher
    change:
      model: {word_size: 0, characters: null, shortcut: true}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.003, evaluations_per_epoch: 0.334}
      keep_models: true
  intents-teacher-1: &classifier
    task: intents
    embedding: minilm
    system: teacher
    change:
      model: {word_size: 0, characters: null, layers: 0, pooling: mean}
      training: {epochs: 30, learning_rate: 0.003, evaluations_per_epoch: 0.034}

students:
  ner-student-1: &ner
    task: ner
    embedding: cased
    system: student
    teachers: [ner-teacher-1]
    text: news
    change:
      model: {layers: 2, output: softmax, dropout: 0.2, word_dropout: 0.4, min_count: 2}
      training:
        {epochs: 5, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.2}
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
