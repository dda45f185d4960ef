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
    training: {epochs: 10, batch_tokens: 1024, learning_rate: 0.006}

grid:
  tasks: [ner]
  embeddings: [random, word2vec, bilm]
  seeds: [1, 2, 3]
