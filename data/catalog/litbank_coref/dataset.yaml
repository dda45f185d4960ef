title: Coreference in LitBank, the openings of 100 novels, with the first of its ten folds
terms: CC BY 4.0.
citation: Bamman et al. 2020
layout: {format: conll2012, train: 0/train.ids, dev: 0/dev.ids, test: 0/test.ids}
archive:
  url: https://github.com/dbamman/litbank/archive/3e50db0ffc033d7ccbb94f4d88f6b99210328ed8.tar.gz
  folder: coref
  files: conll/*.conll
  sha256: 46572c0c66686863db18ddf97d6f15156b13bb17aea97ab90138fbcc9f53a172
urls:
  - https://raw.githubusercontent.com/dbamman/lrec2020-coref/e30de53743d36d1ea2c9e7292c69477fa332713c/data/litbank_tenfold_splits
kept_in: litbank_coref/splits
files:
  0/dev.ids: 39d62ee1a4e4c192b6d3763e1b9afda5ac1392e3293f3b41b757d783e4f8ef9d
  0/test.ids: e38b7dda174c2ee3de8102e15174282dddd7a956f75637c268bcf8f511184753
  0/train.ids: 05fbd84c4fcbf14a8623269d926f01d6c714da84e4e3ee9e48d23887a2aa2e32
