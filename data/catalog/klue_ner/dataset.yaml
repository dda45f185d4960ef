title: The dev set of KLUE's Korean named entities, a character a row
terms: CC BY-SA 4.0.
citation: Park et al. 2021
layout:
  format: conll
  language: ko
  train: klue-ner-v1.1_dev.tsv
urls:
  - https://raw.githubusercontent.com/KLUE-benchmark/KLUE/3efd98708a40ff49251fddde35453f8fbb11f536/klue_benchmark/klue-ner-v1.1
files:
  klue-ner-v1.1_dev.tsv: 0f4d5e818f7b82d299c3a87856fc40a706f5943207580ddb252397e387050a54
