# The starter study: real text, small models, a few minutes on two cores.
# Edit it and run it again: only what changed is redone. docs/parameters.md lists every key.
format: 1
name: starter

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
      samples: 128
    training: {epochs: 0.7, learning_rate: 0.01, betas: [0.8, 0.998], dev_sentences: 150}

language_models:  # with one vocabulary, so that their perplexities compare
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

tasks:  # each has its data, its network and how that is trained. Labels are few, as they often are.
  ner:
    kind: tagging
    data: {source: sotu_ner, max_examples: 300}  # model-labelled
    model: {hidden: 48, dropout: 0.3, scheme: bio}
    training: {epochs: 20, batch_tokens: 256, learning_rate: 0.01, evaluations_per_epoch: 0.05}
    sweep: {model: {word_dropout: [0.1, 0.6]}}  # each run takes the one that suits it on dev
  opinion:
    kind: tagging
    data: {source: sotu_opinion}  # model-labelled
    metric: proportional_f1
    model:
      hidden: 32
      dropout: 0.15
      characters: {size: 24, filters: {5: 192}}  # wide, since many opinion words are too rare to be stored
      output: softmax
      outside_weight: 0.4
    training: {epochs: 12, batch_tokens: 256, learning_rate: 0.005, evaluations_per_epoch: 0.25}
  translation:
    kind: translation
    data: {source: gettext_fr, source_pieces: 1000, target_pieces: 1000}
    model: {hidden: 96, piece_size: 64, dropout: 0.05}
    training: {epochs: 4, optimizer: muon, learning_rate: 0.012, evaluations_per_epoch: 0.25}
    decoding: {beam: 2}

grid:  # every task is trained with every embedding and seed
  tasks: [ner, opinion, translation]
  embeddings: [random, word2vec, bilm]
  seeds: [1, 2, 3]
