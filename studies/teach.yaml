# A transformer teaches a small recurrent model. CoNLL-2003 and Reuters-21578 have restricted
# terms: see docs/data.md.
format: 1
name: teach

datasets: [conll2003, banking77, sst, lm1b_heldout, reuters21578]

transformers:
  roberta:
    model: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
  minilm:
    model: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41

pieces:
  cased: {transformer: roberta}
  cased-reviews: {transformer: roberta}
  uncased: {transformer: minilm}

tasks:
  ner:
    kind: tagging
    data: {source: conll2003}
    model: {hidden: 128, document_votes: 2}
    fractions: [0.01, 0.1]
  intents:
    kind: classification
    data: {source: banking77, per_class: 10}
  sst2:
    kind: classification
    data: {source: sst, relabel: {"0": negative, "1": negative, "2": null, "3": positive, "4": positive}}
    tfidf: false
    model: {hidden: 128, word_size: 100, dropout: 0.4, phrase_weight: 3}
    training: {epochs: 5, batch_tokens: 1024, learning_rate: 0.004}

unlabelled:
  news: {task: ner}
  more: {task: ner, text: [lm1b_heldout, reuters21578], words: 250000, picking: typical}
  questions: {task: intents}
  reviews: {task: sst2, variations: 1}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  few-random:  # as tuned in transfer.yaml
    task: ner
    embedding: random
    system: random
    seeds: [1, 2, 3]
    change:
      model:
        layers: 2
        word_size: 100
        word_dropout: 0.2
        characters: {filters: {2: 32, 3: 64, 4: 32}, highways: 0}
        scheme: bio
      training: {epochs: 8, batch_tokens: 512, learning_rate: 0.005, evaluations_per_epoch: 0.25}

  few-teacher:
    task: ner
    embedding: roberta
    system: teacher
    seeds: [1, 2, 3]
    change:
      model: {word_size: 0, characters: null, shortcut: true, hidden: 64, dropout: 0.5, scheme: bio}
      training: {epochs: 5, batch_tokens: 256, learning_rate: 0.002, evaluations_per_epoch: 0.2}
  all-teacher:
    task: ner
    embedding: roberta
    system: teacher
    seeds: [1, 2, 3]
    change:
      model: {word_size: 0, characters: null, shortcut: true, dropout: 0.3}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.003, evaluations_per_epoch: 0.334}
      fractions: [1]

  intents-teacher:
    task: intents
    embedding: minilm
    system: teacher
    seeds: [1, 2, 3]
    change:
      model: {word_size: 0, characters: null, layers: 0, pooling: mean}
      training: {epochs: 30, learning_rate: 0.003, evaluations_per_epoch: 0.034}

  sst2-teacher:
    task: sst2
    embedding: roberta
    system: teacher
    seeds: [1, 2, 3]
    change:
      model: {word_size: 0, characters: null, hidden: 64}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.002}

students:
  few-student: &few-student
    task: ner
    embedding: cased
    system: student
    seeds: [1, 2, 3]
    teachers: [few-teacher]
    text: news
    change: &few
      model: {output: softmax, dropout: 0.3, word_dropout: 0.6}
      training: {epochs: 8, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.125}
  never-recased:  # what the recased copies buy, and what they cost
    <<: *few-student
    system: never-recased
    recased: 0
    change: {<<: *few, fractions: [0.1]}
  all-student:
    <<: *few-student
    teachers: [all-teacher]
    text: more
    gold_share: 0.2
    change:
      model: {layers: 2, output: softmax, dropout: 0.25, word_dropout: 0.5}
      training: {epochs: 5, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.2}
      fractions: [1]

  intents-student:
    task: intents
    embedding: uncased
    system: student
    seeds: [1, 2, 3]
    teachers: [intents-teacher]
    text: questions
    vector_weight: 8
    change:
      model: {dropout: 0.1, word_dropout: 0.4, min_count: 2, characters: null, pooling: mean}
      training:
        epochs: 7
        batch_tokens: 768
        optimizer: muon
        learning_rate: 0.005
        evaluations_per_epoch: 0.143

  sst2-student:
    task: sst2
    embedding: cased-reviews
    system: student
    seeds: [1, 2, 3]
    teachers: [sst2-teacher]
    text: reviews
    gold_share: 0.5
    vector_weight: 1
    change:
      model: {characters: null, word_dropout: 0.3, dropout: 0.3}
      training: {epochs: 3}

report:
  notes:
    - >-
      With 1% and 10% of CoNLL-2003's labels, and on banking77, the rest of the training text, without
      its labels, is the student's raw text. With all of CoNLL-2003's labels, the raw text is 250,000
      words of other news. Dev and test text is removed from it.
