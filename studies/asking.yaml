# A student of one layer, on a tenth of CoNLL-2003's labels: what it gains by asking its teacher,
# and by learning from recased text. CoNLL-2003 and Reuters-21578 have restricted terms: see
# docs/data.md.
format: 1
name: asking

datasets: [conll2003, reuters21578]  # benchmarks/export_speed.py is timed on the second

transformers:
  roberta: {model: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}

pieces:
  cased: {transformer: roberta}

tasks:
  ner:
    kind: tagging
    data: {source: conll2003}
    model: {hidden: 128, document_votes: 2}
    fractions: [0.1]

unlabelled:
  news: {task: ner}

grid: {tasks: [], embeddings: [], seeds: [1]}

variants:
  teacher:
    task: ner
    embedding: roberta
    seeds: [1, 2, 3]
    change:
      model: {word_size: 0, characters: null, shortcut: true, hidden: 64, dropout: 0.5, scheme: bio}
      training: {epochs: 5, batch_tokens: 256, learning_rate: 0.002, evaluations_per_epoch: 0.2}

students:
  student: &student
    task: ner
    embedding: cased
    seeds: [1, 2, 3]
    teachers: [teacher]
    text: news
    change:
      model: {output: softmax, dropout: 0.3, word_dropout: 0.6}
      training: {epochs: 8, batch_tokens: 768, learning_rate: 0.005, evaluations_per_epoch: 0.125}
  never-recased: {<<: *student, recased: 0}

report:
  notes:
    - >-
      The students' raw text is the whole training text, without the labels that they lack. Dev and
      test text is removed from it.
