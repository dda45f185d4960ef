format: 1
name: ptb
compute: {device: auto}
datasets: [ptb]
corpora:
  ptb: {text: ptb}
grid: {tasks: [], embeddings: [], seeds: [1]}
