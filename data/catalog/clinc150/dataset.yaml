title: CLINC150, queries to an assistant with one of 150 intents
terms: CC BY 3.0.
citation: Larson et al. 2019
urls:
  - https://raw.githubusercontent.com/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data
files:
  data_full.json: 36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0
