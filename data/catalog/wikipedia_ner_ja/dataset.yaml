title: Sentences of the Japanese Wikipedia, with named entities at character offsets
terms: CC BY-SA 3.0.
citation: Omi 2021 (Stockmark)
layout:
  format: spans
  language: ja
  train: ner.json
urls:
  - https://raw.githubusercontent.com/stockmarkteam/ner-wikipedia-dataset/5e525c2132c0e87cce890b8b92639a0cf357c1f3
files:
  ner.json: 5796effb85c473aec5b85784545349ed42e408bb0fecdb78f82bc107d53edbe3
