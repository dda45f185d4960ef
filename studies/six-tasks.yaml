# ELMo's six tasks. CoNLL-2003 and SICK have restricted terms: see docs/data.md.
format: 1
name: six-tasks

datasets: [conll2003, sst, sick, squad, propbank_ewt, litbank_coref]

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
      characters: {filters: {2: 32, 3: 64, 4: 32}, highways: 0}
      document_votes: 2
    training:
      {epochs: 3, batch_tokens: 1024, optimizer: muon, learning_rate: 0.005, evaluations_per_epoch: 0.333}
    sweep: {model: {word_dropout: [0.2, 0.6]}}  # without pretraining, the lower is better
  sst5: &sentiment
    kind: classification
    data: {source: sst}
    tfidf: false
    model: {hidden: 128, word_size: 100, dropout: 0.4, phrase_weight: 3}
    training: {epochs: 5, batch_tokens: 1024, learning_rate: 0.004}
  sst2:
    <<: *sentiment
    data: {source: sst, relabel: {"0": negative, "1": negative, "2": null, "3": positive, "4": positive}}
  entailment:
    kind: entailment
    data: {source: sick}
    model: {hidden: 96, dropout: 0.2, characters: null}
    training: {epochs: 8, batch_tokens: 768, learning_rate: 0.003}
  answering:
    kind: answering
    data: {source: squad}
    model: {dropout: 0.2, min_count: 30, word_dropout: 0.2}
    training:
      {epochs: 2.5, batch_tokens: 3072, optimizer: muon, learning_rate: 0.007, evaluations_per_epoch: 0.4}
  roles:
    kind: roles
    data: {source: propbank_ewt}
    model: {hidden: 96, layers: 3, output: crf}
    training:
      {epochs: 3, batch_tokens: 2048, optimizer: muon, learning_rate: 0.008, evaluations_per_epoch: 0.333}
  coreference:
    kind: coreference
    data: {source: litbank_coref}
    model: {hidden: 96, projection: 128, dropout: 0.2, min_count: 2, window: 1200}
    training: {epochs: 6, optimizer: muon, learning_rate: 0.006, evaluations_per_epoch: 0.167}

grid:
  tasks: [ner, sst5, entailment, answering, roles, coreference]
  embeddings: [random, word2vec, bilm]
  seeds: [1, 2, 3]

variants:
  sst2-bilm: {task: sst2, embedding: bilm, system: bilm}

averaged:
  sst5-mlp: {task: sst5, embedding: word2vec}
  sst2-mlp: {task: sst2, embedding: word2vec}

report:
  notes:
    - The contextual embedding is the benchmark biLM, with two layers of 320 units and 1.6 passes over 12M words.
    - >-
      On sst5 the gain is among the smallest. The likely reasons are that its 310,000 labelled phrases already teach
      the words' sentiment, and that the biLM has read news and Wikipedia but no reviews.
  overview:
    tasks: [ner, sst5, entailment, answering, roles, coreference]
    source: Peters et al. 2018, with a 4096-unit biLM of a billion words, and GloVe in the baselines
    published:
      ner: {baseline: 90.15, pretrained: 92.22, differs: the same data}
      sst5: {baseline: 51.4, pretrained: 54.7, differs: the same data}
      entailment: {baseline: 88.0, pretrained: 88.7, differs: "SNLI, where we have SICK"}
      answering:
        {baseline: 81.1, pretrained: 85.8, differs: "all of SQuAD, where we split its dev set"}
      roles: {baseline: 81.4, pretrained: 84.6, differs: "OntoNotes, where we have the English Web Treebank"}
      coreference:
        {baseline: 67.2, pretrained: 70.4, differs: "OntoNotes without singletons, where we have LitBank with them"}
