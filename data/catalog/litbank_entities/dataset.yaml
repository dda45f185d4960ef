title: LitBank's nested entities, in 100 works of fiction
terms: CC BY 4.0.
citation: Bamman et al. 2019
layout: {format: conll, train: train.data, dev: dev.data, test: test.data}
urls: ['https://raw.githubusercontent.com/dbamman/NAACL2019-literary-entities/403ddf669824be22464e432791e5242d5d049c2f/data/litbank']
files:
  train.data: e96ebf1ac647d2cb221530fae0d059794c65c290c29d0fbd4e2baa52f0d30a5c
  dev.data: c267d79b14dfefe967a4585239b8d6923ca607053b1cc0011be78767bbdb23bc
  test.data: 3e3afe2efb8253831519219d1a176f268706eae68496b70283b102190ae39690
