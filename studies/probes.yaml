# Parts of speech, and what each layer of the benchmark biLM knows.
format: 1
name: probes

datasets: [ud_ewt, semcor, wsd_eval]

files:
  ambiguous: studies/ambiguous-words.txt

corpora:
  ambiguous: {text: {source: ambiguous, format: tokenized}}

pretrained:  # run those two studies first, or point these at your own store
  word2vec: {from: results/word-vectors/embeddings/word2vec}
  contextual: {from: results/pretrain/embeddings/bilm}

stacks:
  bilm: {of: [contextual, word2vec]}

tasks:
  pos:
    kind: labelling
    data: {source: ud_ewt}
    model:
      hidden: 128
      layers: 1
      word_dropout: 0.2
      characters: {filters: {2: 32, 3: 64, 4: 32}}
    training: {epochs: 6, batch_tokens: 1024, learning_rate: 0.006, evaluations_per_epoch: 0.5}

grid:
  tasks: [pos]
  embeddings: [random, word2vec, bilm]
  seeds: [1]

probes:
  labels:
    pos_probe: {embedding: contextual, task: pos}
  senses:
    sense_probe: {embedding: contextual, train: semcor, test: wsd_eval}
  contexts:
    uses:
      embedding: contextual
      beside: word2vec
      corpus: ambiguous
      queries:
        play:
          - The goalkeeper made a fine play in the last minute .
          - She has written a play about her father for the national theatre .
          - He will play for the national team on Saturday .
          - Banks play an important part in the recovery .
        bank:
          - The bank raised its interest rates on Tuesday .
          - They camped on the bank of a wide river .
          - You can not bank on the weather in April .

report:
  notes:
    - >-
      Published for ELMo's first and second layer (Peters et al. 2018): parts of speech 97.3 and
      96.8, on the Penn Treebank; senses 67.4 and 69.0, with WordNet's first sense for unseen lemmas.
    - The sentences searched for "play" and "bank" were written for this study by a language model.
