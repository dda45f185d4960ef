title: Universal NER's Portuguese news, from the Bosque treebank
terms: CC BY-SA 4.0.
citation: Mayhew et al. 2024
layout:
  format: conll
  language: pt
  train: pt_bosque-ud-train.iob2
  dev: pt_bosque-ud-dev.iob2
  test: pt_bosque-ud-test.iob2
urls:
  - https://raw.githubusercontent.com/UniversalNER/UNER_Portuguese-Bosque/f2c2ad67aed900385fbe5d655af41f439c9b3333
files:
  pt_bosque-ud-train.iob2: 1d8762040667fc15f4ec83801e20d14d10ebea2b90c16c312f3ba03da2d1f860
  pt_bosque-ud-dev.iob2: 0e6cb1db280e6677e2fd4380d695039791b5cb70bb5100376166aae5690da01a
  pt_bosque-ud-test.iob2: 45cf232ff7677cb6f4020dad96dbf8412d1f2cca38d81164ac96ee8c03b6b09f
