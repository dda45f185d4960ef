title: OpeNER English hotel reviews, with opinion targets and their polarity
terms: None stated.
citation: Agerri et al. 2013; Barnes et al. 2022
layout: {format: opinions, train: train.json, dev: dev.json, test: test.json}
urls:
  - https://raw.githubusercontent.com/jerbarnes/semeval22_structured_sentiment/aa65f2c9fd65a1b7f31b96878da8912b8ff3f67c/data/opener_en
files:
  train.json: a1addacdc3a27a6baf1d27fa05787f073ba299a534ada3ed195948cf3db710cd
  dev.json: 987f7517d1242c1a6861dee1166824a264ad7c5da2e8a1a98857f6a169e77656
  test.json: 673638129178eec77902cc8013e705b1457ed82c924e9ac0c33f61d4d91c71b7
