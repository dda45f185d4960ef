title: CoNLL++, the test set of CoNLL-2003 with its labels corrected
terms: The text is Reuters', licensed for research by agreement with NIST.
restricted: true
citation: Wang et al. 2019
layout: {format: conll, train: conllpp_test.txt}
urls: ['https://raw.githubusercontent.com/ZihanWangKi/CrossWeigh/77d0c2dbf1a039211426f0fecb11daabba8e7bd1/data']
files:
  conllpp_test.txt: 4eb3b5114787d0df24087e9c9dfc956abf4cfd5e201bc1056b48ff4f7b37c0e8
