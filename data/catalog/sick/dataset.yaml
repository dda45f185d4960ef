title: SICK, pairs of sentences labelled for entailment
terms: CC BY-NC-SA 3.0, so for non-commercial use only. The address is a third party's copy.
restricted: true
citation: Marelli et al. 2014
layout: {format: table, train: SICK_train.txt, dev: SICK_trial.txt, test: SICK_test_annotated.txt}
urls:
  - https://raw.githubusercontent.com/brmson/dataset-sts/e1d3375f5b3bc24f21aa4e46f96eb379e9fc1081/data/sts/sick2014
files:
  SICK_train.txt: 266cf8047149bd1d68138dd30439f3122bff30069740ac6705bb6197d9f1b48e
  SICK_trial.txt: 5a88cfb62f8c6bd2a3cce0f2421ba2cb8c2be5ab4a800f6f01e2c64aafb7db56
  SICK_test_annotated.txt: 2b8aa806658d6fc23c6824c83776c2d4fee7556000817b5ec0f982861413b7d0
