title: The dev set of SQuAD 1.1, which a study splits by article
terms: CC BY-SA 4.0.
citation: Rajpurkar et al. 2016
layout: {format: squad, train: dev-v1.1.json}
urls:
  - https://raw.githubusercontent.com/rajpurkar/SQuAD-explorer/eee5fdbf62f8613a7812b03419e6b29617b74fd1/dataset
files:
  dev-v1.1.json: 95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9
