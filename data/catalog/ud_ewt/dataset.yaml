title: Universal Dependencies English Web Treebank
terms: CC BY-SA 4.0.
citation: Silveira et al. 2014
layout: {format: conllu, train: en_ewt-ud-train.conllu, dev: en_ewt-ud-dev.conllu, test: en_ewt-ud-test.conllu}
urls:
  - https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb
files:
  en_ewt-ud-train.conllu: 3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b
  en_ewt-ud-dev.conllu: 531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6
  en_ewt-ud-test.conllu: e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd
