title: PropBank's roles on the English Web Treebank, with the words and splits of ud_ewt
terms: CC BY-SA 4.0.
citation: Palmer et al. 2005; Pradhan et al. 2022; Silveira et al. 2014
layout: {format: propbank, train: en_ewt-ud-train.conllu, dev: en_ewt-ud-dev.conllu, test: en_ewt-ud-test.conllu}
archive:
  url: https://github.com/propbank/propbank-release/archive/4abade0b53ce4a181e1d98b3518101c1a44d395a.tar.gz
  folder: data/google/ewt
  files: "**/*.gold_skel"
  sha256: 91804fff1d213d4161d919206a33db2f9bac250ffcbdbcb7f330bf9ab11670e7
urls:
  - https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb
kept_in: ud_ewt
files:
  en_ewt-ud-train.conllu: 3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b
  en_ewt-ud-dev.conllu: 531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6
  en_ewt-ud-test.conllu: e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd
