title: A tiny ELMo with its expected outputs, from the tests of AllenNLP
terms: Apache 2.0.
citation: Peters et al. 2018
urls:
  - https://raw.githubusercontent.com/allenai/allennlp/80fb6061e568cb9d6ab5d45b661e86eb61b92c82/test_fixtures/elmo
files:
  elmo_token_embeddings.hdf5: 39cd3c881b66b74a7b7d0ba231dbed57cfac89a6a248f4d34e5ec94589e0bd68
  lm_embeddings_0.hdf5: ebeee87fe246cacc2dd4b6b109537cd03bf45c8f5402d3570be7c57ddcb6ea21
  lm_embeddings_1.hdf5: 3c1547698ac31d92e2965a555656f0f4680b83ab4ab0a54958646bcbb0f00da0
  lm_embeddings_2.hdf5: b10dabcc36b9461cb49a4ea20b01f395c779df340963fa66cf053b8c99f8f676
  lm_weights.hdf5: dfdfd3001b5965b4b6ef857ac772b6624984f8248eaae08fb9be6d1b51ad8755
  options.json: 117cb6d2fb87b8485aa750ef299fa88cc4881f4bead731ea56aec8e944da580d
  sentences.json: f3103518aaf930b32a08209dded69c76ad41bb8e4d99446701ac87e47d76aa1d
  vocab_test.txt: 7ee65e48076b2fa974278512c5e144d623ffa993d9d33f1a1fdd28c31ee8de05
