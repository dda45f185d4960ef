# What pretraining buys on CoNLL-2003, MPQA and Multi30k. Their terms are restricted: see docs/data.md.
format: 1
name: transfer

compute:
  device: auto

datasets: [lm1b_heldout, conll2003, mpqa_opexps, multi30k]

corpora:
  news:
    text: lm1b_heldout

word2vec:
  word2vec: {corpus: news, algorithm: skipgram, size: 100, epochs: 5}

bilm:
  bilm:  # a short one: one pass over 7.5M words
    corpus: news
    model: {hidden: 192, layers: 2, vocabulary: 30000}
    training: {epochs: 1, batch_tokens: 1536, learning_rate: 0.006}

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
  dse: &opinion
    kind: tagging
    data: {source: mpqa_opexps, layer: dse, fold: 0}
    metric: proportional_f1
    model:
      {hidden: 64, layers: 2, min_count: 2, word_dropout: 0.2, output: softmax, outside_weight: 0.3}
    training: {epochs: 5, batch_tokens: 1024, learning_rate: 0.006}
  ese:
    <<: *opinion
    data: {source: mpqa_opexps, layer: ese, fold: 0}
  translation:
    kind: translation
    data: {source: multi30k, languages: [en, fr], source_pieces: 4000, target_pieces: 4000}
    model: {hidden: 192, piece_size: 128, dropout: 0.2}
    training: {epochs: 5, batch_tokens: 1024, learning_rate: 0.004}

grid:
  tasks: [ner, dse, ese, translation]
  embeddings: [random, word2vec, bilm]
  seeds: [1]
