title: CoNLL-2003 English named entities
terms: The text is Reuters', licensed for research by agreement with NIST. The address is a third party's copy.
restricted: true
citation: Tjong Kim Sang and De Meulder 2003
layout: {format: conll, train: eng.train, dev: eng.testa, test: eng.testb}
urls:
  - https://raw.githubusercontent.com/synalp/NER/c0ea07c81ec3512b5047dcd804b0ac2b10a3bdfc/corpus/CoNLL-2003
files:
  eng.train: eac0822f501353f265383ddf1edb0dcd42a1b6eefd3e383d7074db98c38eb41c
  eng.testa: aedc4ccbd1ae9795feaa0e86fe72d195b0258abed9d705b630d1c889276fac1e
  eng.testb: 0632f32c090ef31c223135b7fee3187a7cf8e65c4015c7866bb7783428cdd9a6
