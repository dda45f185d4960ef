title: The NCBI disease corpus, PubMed abstracts with their mentions of diseases
terms: Public domain.
citation: Doğan et al. 2014
layout:
  format: pubtator
  train: NCBItrainset_corpus.txt
  dev: NCBIdevelopset_corpus.txt
  test: NCBItestset_corpus.txt
urls:
  - https://raw.githubusercontent.com/spyysalo/ncbi-disease/5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data/train
  - https://raw.githubusercontent.com/spyysalo/ncbi-disease/5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data/devel
  - https://raw.githubusercontent.com/spyysalo/ncbi-disease/5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data/test
files:
  NCBItrainset_corpus.txt: f311381b28a6d0f641f57f4a963bb83619c2bdec5cd9caabb1381f894d5db817
  NCBIdevelopset_corpus.txt: 02db559974624ae9cbe6cd95d64d953e6926bb63afb6b25b63e53bd8b41a4b55
  NCBItestset_corpus.txt: 61c8050bf6979ef7b943ec1158dfc03b651ea3367d4c37356f9de4841e85c9a3
