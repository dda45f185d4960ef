# The starter study: real text, small models, a few minutes on two cores.
# Edit it and run it again: only what changed is redone. docs/parameters.md lists every key.
format: 1
name: starter

compute:
  device: auto  # a CUDA GPU if there is one

datasets: [sotu, sotu_ner, sotu_opinion, gettext_fr]  # from data/catalog; yours go under `files`

corpora:  # unlabelled text
  speeches:
    text: sotu

word2vec:  # one vector a word
  word2vec: {corpus: speeches, algorithm: skipgram, size: 100, epochs: 2}
  cbow: {corpus: speeches, algorithm: cbow, size: 100, epochs: 2}

bilm:  # vectors that depend on the sentence
  bilm:
    corpus: speeches
    model:
      characters: {filters: {2: 16, 3: 32, 4: 32, 5: 16}, highways: 1}
      hidden: 96
      layers: 2
      vocabulary: 16000
      tied_words: true
      samples: 128
    training: {epochs: 0.7, learning_rate: 0.01, betas: [0.8, 0.998], dev_sentences: 150}

language_models:  # with the biLM's vocabulary, so that their perplexities compare
  kn5: {kind: kneser_ney, corpus: speeches, vocabulary: 16000, min_count: 1, order: 5}
  lstm:
    kind: recurrent
    corpus: speeches
    vocabulary: 16000
    min_count: 1
    model: {cell: lstm, hidden: 96, dropout: 0, samples: 256}
    training: {epochs: 0.5, steps: 16, batch_tokens: 1536, learning_rate: 0.015, weight_decay: 0.03}

mixtures:
  with_kn5: {models: [kn5], each: [lstm]}

samples:
  speech: {model: lstm, prompts: [We must, The United States], length: 50}

tasks:  # each has its data, its network and how that is trained
  ner:
    kind: tagging
    data: {source: sotu_ner}  # model-labelled
    model: {hidden: 64, layers: 2, dropout: 0.3, output: crf}
    training: {epochs: 5, learning_rate: 0.01}
  opinion:
    kind: tagging
    data: {source: sotu_opinion}  # model-labelled
    metric: proportional_f1
    model: {hidden: 32, layers: 2, word_dropout: 0.2, output: softmax, outside_weight: 0.5}
    training: {epochs: 9, batch_tokens: 256, learning_rate: 0.008}
  translation:
    kind: translation
    data: {source: gettext_fr, source_pieces: 1500}
    model: {hidden: 128, piece_size: 96, dropout: 0.15}
    training: {epochs: 6, optimizer: muon, learning_rate: 0.008, evaluations_per_epoch: 0.5}
    decoding: {beam: 5}

grid:  # every task is trained with every embedding and seed
  tasks: [ner, opinion, translation]
  embeddings: [random, word2vec, bilm]
  seeds: [1]
