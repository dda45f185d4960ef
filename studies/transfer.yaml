# What pretraining buys on CoNLL-2003, whose terms are restricted: see docs/data.md.
format: 1
name: transfer

compute:
  device: auto

datasets: [conll2003]

pretrained:  # run those two studies first, or point these at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}
  contextual: {from: results/pretrain/embeddings/bilm}

stacks:
  bilm: {of: [contextual, word2vec]}

tasks:
  ner:
    kind: tagging
    data: {source: conll2003}
    model:
      hidden: 128
      layers: 2
      word_size: 100
      word_dropout: 0.2
      dropout: 0.3
      characters: {filters: {2: 32, 3: 64, 4: 32}, highways: 0}
    training: {epochs: 10, batch_tokens: 1024, learning_rate: 0.006, evaluations_per_epoch: 0.25}
    fractions: [0.1, 1]

grid:
  tasks: [ner]
  embeddings: [random, word2vec, bilm]
  seeds: [1, 2, 3]

variants:  # the rest of the label-efficiency curve, with one seed
  random-shares: &shares
    {task: ner, embedding: random, system: random, change: {fractions: [0.01, 0.03, 0.3]}}
  word2vec-shares: {<<: *shares, embedding: word2vec, system: word2vec}
  bilm-shares: {<<: *shares, embedding: bilm, system: bilm}

report:
  notes:
    - >-
      Published test F1, with far more pretraining text: 83.6 with no vectors and 90.9 with them
      (Lample et al. 2016); 90.15, and 92.22 with ELMo (Peters et al. 2018).
