title: WikiText-2 (2M training words of Wikipedia)
terms: CC BY-SA. The address is a third party's copy.
citation: Merity et al. 2016
layout: {format: tokenized, train: train.txt, dev: valid.txt, test: test.txt}
urls:
  - https://raw.githubusercontent.com/pytorch/examples/77f55b912142e11fcfdf5b530231fb9c52f181e8/word_language_model/data/wikitext-2
files:
  train.txt: 9e9fa1ad55b1c2c95b08e37dd8e653f638fac2c6de904b79e813611eefbc985f
  valid.txt: f0737ed31fc1329026e95cb8b98e19c2a182c39c240ab909dc31abf2f8af58e8
  test.txt: d790b833ef8cf03a90db7bf1271b7520b83c45ce07ba3c1a9699df81e239eca0
