# Word vectors by dimension and corpus size. Reuters-21578 is for research only: see docs/data.md.
format: 1
name: word-vectors

datasets: [lm1b_heldout, reuters21578, wikitext2]

corpora:
  pretraining:  # 12M words
    text:
      - lm1b_heldout
      - reuters21578
      - {source: wikitext2, format: wikitext, dev: [], test: []}

word2vec:
  cbow-50-12m: &cbow {corpus: pretraining, algorithm: cbow, size: 50, subsample: 0.0001, min_count: 5}
  cbow-50-6m: {<<: *cbow, size: 50, fraction: 0.5}
  cbow-50-3m: {<<: *cbow, size: 50, fraction: 0.25}
  cbow-100-12m: {<<: *cbow, size: 100}
  cbow-100-6m: {<<: *cbow, size: 100, fraction: 0.5}
  cbow-100-3m: {<<: *cbow, size: 100, fraction: 0.25}
  cbow-300-12m: {<<: *cbow, size: 300}
  cbow-300-6m: {<<: *cbow, size: 300, fraction: 0.5}
  cbow-300-3m: {<<: *cbow, size: 300, fraction: 0.25}
  cbow-600-12m: {<<: *cbow, size: 600}
  cbow-600-6m: {<<: *cbow, size: 600, fraction: 0.5}
  cbow-600-3m: {<<: *cbow, size: 600, fraction: 0.25}
  skipgram-100-12m: {<<: *cbow, algorithm: skipgram, size: 100}
  skipgram-100-6m: {<<: *cbow, algorithm: skipgram, size: 100, fraction: 0.5}
  skipgram-100-3m: {<<: *cbow, algorithm: skipgram, size: 100, fraction: 0.25}
  word2vec:  # skip-gram, trained for longer
    {corpus: pretraining, size: 100, window: 8, subsample: 0.0001, min_count: 10, epochs: 10}

grid: {tasks: [], embeddings: [], seeds: [1]}

report:
  notes:
    - >-
      Published CBOW accuracy on 24M words, twice our text (Mikolov et al. 2013): 13.4, 19.4, 23.2
      and 24.0 at 50, 100, 300 and 600 dimensions.
    - >-
      The analogies have no dev set. Settings were compared on every fifth question, and those
      questions are among the ones scored.
  neighbours:
    embedding: word2vec
    words: [france, monday, red, bank, play, inflation, guitar, walked, three, happy]
    pairs:
      - [[france, paris], [germany, berlin], [italy, rome], [spain, madrid], [russia, moscow],
         [japan, tokyo], [china, beijing], [greece, athens]]
      - [[man, woman], [king, queen], [brother, sister], [father, mother], [he, she], [boy, girl]]
      - [[go, went], [take, took], [give, gave], [see, saw], [write, wrote], [sell, sold]]
