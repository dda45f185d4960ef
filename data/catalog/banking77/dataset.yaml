title: BANKING77, questions to a bank with one of 77 intents
terms: CC BY 4.0.
citation: Casanueva et al. 2020
layout: {format: table, train: train.csv, test: test.csv, label_column: category}
urls:
  - https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data
files:
  train.csv: b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b
  test.csv: d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d
