# A smaller biLM than the one in pretrain.yaml, from one pass over the same text.
# Reuters-21578 is for research only: see docs/data.md.
format: 1
name: pretrain-small

datasets: [lm1b_heldout, reuters21578, wikitext2]

corpora:
  pretraining:  # 12M words
    text:
      - lm1b_heldout
      - reuters21578
      - {source: wikitext2, format: wikitext, dev: [], test: []}

bilm:
  bilm:
    corpus: pretraining
    model:
      characters: {filters: {1: 16, 2: 32, 3: 64, 4: 64, 5: 80}, highways: 1}
      hidden: 256
      layers: 2
      vocabulary: 40000
      samples: 384
    training:
      epochs: 1
      batch_tokens: 3072
      optimizer: muon
      learning_rate: 0.007
      betas: [0.8, 0.998]
      warmup: 0.02
      weight_decay: 0.05
      dev_sentences: 300

grid: {tasks: [], embeddings: [], seeds: [1]}
