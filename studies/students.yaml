# The most accurate students that fit in 25 MB. CoNLL-2003 and Reuters-21578 have restricted terms:
# see docs/data.md.
format: 1
name: students

datasets: [conll2003, sst, lm1b_heldout, reuters21578]

pretrained:  # run that study first, or point this at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}

transformers:
  roberta: {model: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}

pieces:
  cased: {transformer: roberta}

stacks:
  tables: {of: [cased, word2vec]}

tasks:
  ner:
    kind: tagging
    data: {source: conll2003}
    model: {hidden: 128, document_votes: 2}
    fractions: [0.01, 0.1]
  sst2:
    kind: classification
    data: {source: sst, relabel: {"0": negative, "1": negative, "2": null, "3": positive, "4": positive}}
    tfidf: false
    model: {hidden: 128, word_size: 100, dropout: 0.4, phrase_weight: 3}
    training: {epochs: 5, batch_tokens: 1024, learning_rate: 0.004}

unlabelled:
  news: {task: ner}
  more: {task: ner, text: [lm1b_heldout, reuters21578], words: 250000, picking: typical}
  reviews: {task: sst2, variations: 1}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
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
      model: {word_size: 0, characters: null, shortcut: true, dropout: 0.3, heads: 1}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.003, evaluations_per_epoch: 0.334}
      fractions: [1]
  sst2-teacher:
    task: sst2
    embedding: roberta
    system: teacher
    seeds: [1, 2, 3]
    change:
      model: {word_size: 0, characters: null, hidden: 64}
      training: {epochs: 3, batch_tokens: 512, learning_rate: 0.002}

students:
  few-student:
    task: ner
    embedding: tables
    system: student
    seeds: [1, 2, 3]
    teachers: [few-teacher]
    text: news
    change:
      model: {layers: 2, output: softmax, dropout: 0.35, word_dropout: 0.6, min_count: 2}
      training: {epochs: 6, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.167}
  all-student:
    task: ner
    embedding: tables
    system: student
    seeds: [1, 2, 3]
    teachers: [all-teacher]
    text: more
    gold_share: 0.2
    change:
      model: {layers: 2, output: softmax, dropout: 0.25, word_dropout: 0.5, min_count: 2}
      training: {epochs: 5, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.2}
      fractions: [1]
  sst2-student:
    task: sst2
    embedding: tables
    system: student
    seeds: [1, 2, 3]
    teachers: [sst2-teacher]
    text: reviews
    gold_share: 0.5
    recased: 0
    vector_weight: 1
    change:
      model: {characters: null, word_dropout: 0.3, dropout: 0.3}
      training: {epochs: 3}

report:
  notes:
    - >-
      With 1% and 10% of CoNLL-2003's labels, the rest of the training text, without its labels, is
      the student's raw text. With all of them, the raw text is other news. Dev and test text is
      removed from it.
