# Multi30k German to English, which is for non-commercial use only: see docs/data.md.
format: 1
name: translation

compute:
  device: auto

datasets: [multi30k]

tasks:
  translation:
    kind: translation
    data: &data {source: multi30k, languages: [de, en], source_pieces: 5000, target_pieces: 3000}
    model: {hidden: 256, piece_size: 256, dropout: 0.2}
    training: {epochs: 6, batch_tokens: 1536, learning_rate: 0.004, optimizer: muon, weight_decay: 0.1}
  ladder:
    kind: translation
    data: *data

grid: {tasks: [], embeddings: [], seeds: [1]}
