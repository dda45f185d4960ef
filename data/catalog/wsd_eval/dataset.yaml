title: The Senseval and SemEval all-words test sets, joined as ALL
terms: None stated. The address is a third party's copy.
citation: Raganato et al. 2017
urls:
  - https://raw.githubusercontent.com/HSLCY/GlossBERT/64d282d5bae75064fc1a0b35fae8b250538411ec/Evaluation_Datasets/ALL
files:
  ALL.data.xml: 27a9da01b6d4a1e4dc7c76d15148a38eaa56cc0df371cae4416d04e541b6fe36
  ALL.gold.key.txt: 0bf2ffc38f572587c72b59ea928da676423b99b5a54bd1a83eb4848b517d3170
