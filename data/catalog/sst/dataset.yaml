title: Stanford Sentiment Treebank, with a label from 0 to 4 on every phrase
terms: None stated. The first address is the authors'; the second is a third party's copy.
citation: Socher et al. 2013
layout: {format: trees, train: trees/train.txt, dev: trees/dev.txt, test: trees/test.txt}
urls:
  - https://nlp.stanford.edu/sentiment
  - https://raw.githubusercontent.com/Shawn1993/cnn-text-classification-pytorch/555a0d9d2cf74b0322a3366da927cc0d61dda171
unzip: true
files:
  trainDevTestTrees_PTB.zip: 5c613a4f673fc74097d523a2c83f38e0cc462984d847b82c7aaf36b01cbbbfcc
