# ELMo's 4096-unit biLM (`original`) and its two smaller sizes, on the One Billion Word corpus.
# Ask for one by its name. They need days of GPU time and have not been run: see docs/scaling.md.
format: 1
name: paper-scale

compute:
  device: cuda
  checkpoint_seconds: 1800

datasets: []

files:  # unpacked from the archive at https://www.statmt.org/lm-benchmark/
  billion: data/downloads/1-billion-word-language-modeling-benchmark-r13output

corpora:
  billion:
    workers: 8
    text:
      source: billion
      format: lm1b
      train: training-monolingual.tokenized.shuffled/news.en-*
      dev: heldout-monolingual.tokenized.shuffled/news.en.heldout-00001-of-00050
      test: heldout-monolingual.tokenized.shuffled/news.en.heldout-00000-of-00050

bilm:
  small: &small
    corpus: billion
    model: &model
      characters: &characters
        size: 16
        filters: {1: 32, 2: 32, 3: 64, 4: 128, 5: 256, 6: 512, 7: 1024}
        highways: 1
        max_bytes: 48
      hidden: 1024
      projection: {size: 128}
      dropout: 0.1
      vocabulary: 793471
      samples: 8192
    training:  # the paper used Adagrad, and carried state from sentence to sentence
      {epochs: 10, batch_tokens: 7680, learning_rate: 0.001, warmup: 0.002, dev_sentences: 1000}
  medium:
    <<: *small
    model: {<<: *model, hidden: 2048, projection: {size: 256}}
  original:
    <<: *small
    model:
      {<<: *model, hidden: 4096, projection: {size: 512}, characters: {<<: *characters, highways: 2}}

grid: {tasks: [], embeddings: [], seeds: [1]}
