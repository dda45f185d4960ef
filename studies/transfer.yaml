# What pretraining buys on CoNLL-2003 and Multi30k, whose terms are restricted: see docs/data.md.
format: 1
name: transfer

datasets: [conll2003, multi30k]

pretrained:  # run those two studies first, or point these at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}
  contextual: {from: results/pretrain/embeddings/bilm}

stacks:
  bilm: {of: [contextual, word2vec]}

tasks:
  ner:
    kind: tagging
    balance: false
    data: {source: conll2003}
    model:
      hidden: 128
      layers: 2
      word_size: 100
      word_dropout: 0.6
      dropout: 0.4
      characters: {filters: {2: 32, 3: 64, 4: 32}, highways: 0}
      document_votes: 2
    training:
      epochs: 8
      batch_tokens: 1024
      optimizer: muon
      learning_rate: 0.005
      weight_decay: 0.1
      evaluations_per_epoch: 0.125
    fractions: [0.1, 1]
    shrink_dev: false
  translation:  # English to French
    kind: translation
    data: {source: multi30k, languages: [en, fr], source_pieces: 3000, target_pieces: 3000}
    model: {hidden: 128, piece_size: 128, dropout: 0.2}
    training:
      epochs: 3
      batch_tokens: 1024
      optimizer: muon
      learning_rate: 0.008
      weight_decay: 0.1
      evaluations_per_epoch: 0.333
    fractions: [0.1, 1]
    shrink_dev: false

grid:
  tasks: [ner]
  embeddings: [word2vec, bilm]
  seeds: [1, 2, 3]

variants:
  # With nothing pretrained, the tagger does better on dev if it leans on its own word table.
  random-1: &random
    task: ner
    embedding: random
    system: random
    change: &alone {model: {word_dropout: 0.2}}
  random-2: {<<: *random, seed: 2}
  random-3: {<<: *random, seed: 3}
  # The rest of the label-efficiency curve, with one seed.
  random-shares: {<<: *random, change: {<<: *alone, fractions: [0.01, 0.03, 0.3]}}
  word2vec-shares: &shares
    {task: ner, embedding: word2vec, system: word2vec, change: {fractions: [0.01, 0.03, 0.3]}}
  bilm-shares: {<<: *shares, embedding: bilm, system: bilm}
  french-random: {task: translation, embedding: random, system: random}
  french-word2vec: {task: translation, embedding: word2vec, system: word2vec}
  french-bilm: {task: translation, embedding: bilm, system: bilm}

report:
  notes:
    - >-
      Published test F1 on NER, with far more pretraining text: 83.6 with no vectors and 90.9 with them
      (Lample et al. 2016); 90.15, and 92.22 with ELMo (Peters et al. 2018).
    - On NER, random has a word dropout of 0.2, and the others 0.6.
