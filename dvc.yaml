# The same graph as the Snakefile's, over params.yaml; tests/test_graph.py holds them together.
# Each stage lists the source files that it imports, and no others.

vars:  # so that a study can leave these sections out
  - {files: {}, corpora: {}, word2vec: {}, bilm: {}, pretrained: {}, tasks: {}, variants: {}}
  - {continued: {}, stacks: {}, averaged: {}, ensembles: {}, rescoring: {}}
  - {probes: {labels: {}, senses: {}, contexts: {}, translators: {}}}
  - {language_models: {}, adapted: {}, mixtures: {}, samples: {}, jacobians: {}, recall: {}}

stages:
  fetch:
    foreach: ${datasets}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml fetch@${item}
      deps:
        - data/catalog/${item}
        - src/unrolled/storage.py
        - src/unrolled/data/catalog.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/fetch.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
      outs:
        - data/raw/${name}/${item}
        - records/${name}/fetch@${item}.json

  copy:
    foreach: ${files}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml copy@${key}
      params:
        - files.${key}
      deps:
        - ${item}
        - src/unrolled/storage.py
        - src/unrolled/data/catalog.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/fetch.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
      outs:
        - data/raw/${name}/${key}
        - records/${name}/copy@${key}.json

  tokenize:
    foreach: ${corpora}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml tokenize@${key}
      params:
        - corpora.${key}
      deps:
        - data/raw/${name}
        - src/unrolled/processes.py
        - src/unrolled/storage.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/detect.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/limits.py
        - src/unrolled/data/readers/classes.py
        - src/unrolled/data/readers/columns.py
        - src/unrolled/data/readers/lines.py
        - src/unrolled/data/readers/offsets.py
        - src/unrolled/data/readers/parallel.py
        - src/unrolled/data/readers/records.py
        - src/unrolled/data/readers/reuters.py
        - src/unrolled/data/readers/spans.py
        - src/unrolled/data/readers/table.py
        - src/unrolled/data/readers/text.py
        - src/unrolled/data/readers/trees.py
        - src/unrolled/data/readers/workbook.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenize_corpus.py
        - src/unrolled/data/tokenized_shards.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
      outs:
        - data/prepared/${name}/corpora/${key}
        - records/${name}/tokenize@${key}.json

  prepare:
    foreach: ${tasks}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml prepare@${key}
      params:
        - tasks.${key}.kind
        - tasks.${key}.data
      deps:
        - data/raw/${name}/${item.data.source}
        - src/unrolled/storage.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/detect.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/limits.py
        - src/unrolled/data/pairs.py
        - src/unrolled/data/prepare.py
        - src/unrolled/data/readers/brat.py
        - src/unrolled/data/readers/classes.py
        - src/unrolled/data/readers/columns.py
        - src/unrolled/data/readers/conll.py
        - src/unrolled/data/readers/conll2012.py
        - src/unrolled/data/readers/conllu.py
        - src/unrolled/data/readers/lines.py
        - src/unrolled/data/readers/mpqa.py
        - src/unrolled/data/readers/offsets.py
        - src/unrolled/data/readers/opinions.py
        - src/unrolled/data/readers/parallel.py
        - src/unrolled/data/readers/propbank.py
        - src/unrolled/data/readers/records.py
        - src/unrolled/data/readers/spans.py
        - src/unrolled/data/readers/squad.py
        - src/unrolled/data/readers/standoff.py
        - src/unrolled/data/readers/table.py
        - src/unrolled/data/readers/trees.py
        - src/unrolled/data/readers/workbook.py
        - src/unrolled/data/splits.py
        - src/unrolled/data/subwords.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/task_files.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
      outs:
        - data/prepared/${name}/tasks/${key}
        - records/${name}/prepare@${key}.json

  skip_pretraining:
    cmd: python3 workflow/scripts/stage.py params.yaml skip_pretraining
    deps:
      - src/unrolled/storage.py
      - src/unrolled/embeddings/ready.py
    outs:
      - results/${name}/embeddings/random
      - records/${name}/skip_pretraining.json

  train_word2vec:
    foreach: ${word2vec}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_word2vec@${key}
      params:
        - word2vec.${key}
        - compute
      deps:
        - data/prepared/${name}/corpora/${item.corpus}
        - src/unrolled/storage.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/word2vec.py
        - src/unrolled/scoring/results.py
        - src/unrolled/scoring/word_vectors.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/checkpoint_files.py
      outs:
        - results/${name}/embeddings/${key}
        - records/${name}/train_word2vec@${key}.json

  train_bilm:
    foreach: ${bilm}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_bilm@${key}
      params:
        - bilm.${key}
        - compute
      deps:
        - data/prepared/${name}/corpora/${item.corpus}
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/shards.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/objective.py
        - src/unrolled/embeddings/pretrain.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/language/scores.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/results.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/checkpoint.py
        - src/unrolled/training/checkpoint_files.py
        - src/unrolled/training/device.py
        - src/unrolled/training/gradient.py
        - src/unrolled/training/loop.py
        - src/unrolled/training/optimizer.py
        - src/unrolled/training/team.py
      outs:
        - results/${name}/embeddings/${key}
        - records/${name}/train_bilm@${key}.json

  reuse:
    foreach: ${pretrained}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml reuse@${key}
      params:
        - pretrained.${key}
      deps:
        - ${item.from}
        - src/unrolled/storage.py
        - src/unrolled/data/limits.py
        - src/unrolled/data/readers/lines.py
        - src/unrolled/data/readers/vectors.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/elmo_files.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/reuse.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/training.py
      outs:
        - results/${name}/embeddings/${key}
        - records/${name}/reuse@${key}.json

  continue_bilm:
    foreach: ${continued}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml continue_bilm@${key}
      params:
        - continued.${key}
        - compute
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.bilm}
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/shards.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/continued.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/objective.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/results.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/checkpoint.py
        - src/unrolled/training/checkpoint_files.py
        - src/unrolled/training/device.py
        - src/unrolled/training/gradient.py
        - src/unrolled/training/loop.py
        - src/unrolled/training/optimizer.py
        - src/unrolled/training/team.py
      outs:
        - results/${name}/embeddings/${key}
        - records/${name}/continue_bilm@${key}.json

  stack:
    foreach: ${stacks}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml stack@${key}
      params:
        - stacks.${key}
      deps:
        - results/${name}/embeddings/${item.of[0]}
        - results/${name}/embeddings/${item.of[1]}
        - src/unrolled/storage.py
        - src/unrolled/embeddings/ready.py
      outs:
        - results/${name}/embeddings/${key}
        - records/${name}/stack@${key}.json

  score_baseline:
    foreach: ${tasks}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml score_baseline@${key}
      params:
        - tasks.${key}
      deps:
        - data/prepared/${name}/tasks/${key}
        - src/unrolled/storage.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/splits.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/scoring/answers.py
        - src/unrolled/scoring/clusters.py
        - src/unrolled/scoring/results.py
        - src/unrolled/scoring/spans.py
        - src/unrolled/scoring/tallies.py
        - src/unrolled/scoring/translations.py
        - src/unrolled/tasks/bag_of_words.py
        - src/unrolled/tasks/baselines.py
        - src/unrolled/tasks/evaluation.py
        - src/unrolled/tasks/judges.py
      outs:
        - results/${name}/baselines/${key}
        - records/${name}/score_baseline@${key}.json

  score_averaged:
    foreach: ${averaged}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml score_averaged@${key}
      params:
        - averaged.${key}
        - tasks.${item.task}
        - compute
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/splits.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/interface.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/stored_layers.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/scalar_mix.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/answers.py
        - src/unrolled/scoring/clusters.py
        - src/unrolled/scoring/results.py
        - src/unrolled/scoring/spans.py
        - src/unrolled/scoring/tallies.py
        - src/unrolled/scoring/translations.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/training.py
        - src/unrolled/tasks/averaged.py
        - src/unrolled/tasks/bag_of_words.py
        - src/unrolled/tasks/evaluation.py
        - src/unrolled/tasks/judges.py
        - src/unrolled/training/device.py
      outs:
        - results/${name}/averaged/${key}
        - records/${name}/score_averaged@${key}.json

  finetune:
    matrix:
      task: ${grid.tasks}
      embedding: ${grid.embeddings}
      seed: ${grid.seeds}
    cmd: python3 workflow/scripts/stage.py params.yaml finetune@${key}
    params:
      - tasks.${item.task}
      - compute
    deps:
      - data/prepared/${name}/tasks/${item.task}
      - results/${name}/embeddings/${item.embedding}
      - src/unrolled/storage.py
      - src/unrolled/data/batching.py
      - src/unrolled/data/dataset.py
      - src/unrolled/data/examples.py
      - src/unrolled/data/splits.py
      - src/unrolled/data/subwords.py
      - src/unrolled/data/tags.py
      - src/unrolled/data/tokenizer.py
      - src/unrolled/data/vocabulary.py
      - src/unrolled/embeddings/bilm.py
      - src/unrolled/embeddings/folder.py
      - src/unrolled/embeddings/interface.py
      - src/unrolled/embeddings/ready.py
      - src/unrolled/embeddings/stored_layers.py
      - src/unrolled/embeddings/words.py
      - src/unrolled/nn/attention.py
      - src/unrolled/nn/cells.py
      - src/unrolled/nn/characters.py
      - src/unrolled/nn/crf.py
      - src/unrolled/nn/cross_entropy.py
      - src/unrolled/nn/dropout.py
      - src/unrolled/nn/feedback.py
      - src/unrolled/nn/pooling.py
      - src/unrolled/nn/projected_lstm.py
      - src/unrolled/nn/recurrent.py
      - src/unrolled/nn/scalar_mix.py
      - src/unrolled/nn/search.py
      - src/unrolled/nn/shapes.py
      - src/unrolled/nn/softmax.py
      - src/unrolled/nn/table.py
      - src/unrolled/nn/transfer.py
      - src/unrolled/nn/wide_lstm.py
      - src/unrolled/scoring/answers.py
      - src/unrolled/scoring/clusters.py
      - src/unrolled/scoring/results.py
      - src/unrolled/scoring/span_errors.py
      - src/unrolled/scoring/spans.py
      - src/unrolled/scoring/tallies.py
      - src/unrolled/scoring/translations.py
      - src/unrolled/settings/base.py
      - src/unrolled/settings/data.py
      - src/unrolled/settings/embeddings.py
      - src/unrolled/settings/models.py
      - src/unrolled/settings/tasks.py
      - src/unrolled/settings/training.py
      - src/unrolled/tasks/answering.py
      - src/unrolled/tasks/classifier.py
      - src/unrolled/tasks/coreference.py
      - src/unrolled/tasks/document_votes.py
      - src/unrolled/tasks/entailment.py
      - src/unrolled/tasks/evaluation.py
      - src/unrolled/tasks/finetune.py
      - src/unrolled/tasks/head_start.py
      - src/unrolled/tasks/judges.py
      - src/unrolled/tasks/kinds.py
      - src/unrolled/tasks/labeller.py
      - src/unrolled/tasks/matching.py
      - src/unrolled/tasks/model.py
      - src/unrolled/tasks/objective.py
      - src/unrolled/tasks/roles.py
      - src/unrolled/tasks/tagger.py
      - src/unrolled/tasks/translation/decoding.py
      - src/unrolled/tasks/translation/network.py
      - src/unrolled/tasks/translation/translator.py
      - src/unrolled/tasks/word_model.py
      - src/unrolled/tasks/word_network.py
      - src/unrolled/training/checkpoint.py
      - src/unrolled/training/checkpoint_files.py
      - src/unrolled/training/device.py
      - src/unrolled/training/gradient.py
      - src/unrolled/training/loop.py
      - src/unrolled/training/optimizer.py
      - src/unrolled/training/team.py
    outs:
      - results/${name}/tasks/${item.task}/${item.embedding}/seed${item.seed}
      - records/${name}/finetune@${key}.json

  finetune_variant:
    foreach: ${variants}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml finetune_variant@${key}
      params:
        - tasks.${item.task}
        - compute
        - variants.${key}
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/splits.py
        - src/unrolled/data/subwords.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/interface.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/stored_layers.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/attention.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/crf.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/pooling.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/scalar_mix.py
        - src/unrolled/nn/search.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/table.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/answers.py
        - src/unrolled/scoring/clusters.py
        - src/unrolled/scoring/results.py
        - src/unrolled/scoring/span_errors.py
        - src/unrolled/scoring/spans.py
        - src/unrolled/scoring/tallies.py
        - src/unrolled/scoring/translations.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/models.py
        - src/unrolled/settings/tasks.py
        - src/unrolled/settings/training.py
        - src/unrolled/tasks/answering.py
        - src/unrolled/tasks/classifier.py
        - src/unrolled/tasks/coreference.py
        - src/unrolled/tasks/document_votes.py
        - src/unrolled/tasks/entailment.py
        - src/unrolled/tasks/evaluation.py
        - src/unrolled/tasks/finetune.py
        - src/unrolled/tasks/head_start.py
        - src/unrolled/tasks/judges.py
        - src/unrolled/tasks/kinds.py
        - src/unrolled/tasks/labeller.py
        - src/unrolled/tasks/matching.py
        - src/unrolled/tasks/model.py
        - src/unrolled/tasks/objective.py
        - src/unrolled/tasks/roles.py
        - src/unrolled/tasks/tagger.py
        - src/unrolled/tasks/translation/decoding.py
        - src/unrolled/tasks/translation/network.py
        - src/unrolled/tasks/translation/translator.py
        - src/unrolled/tasks/word_model.py
        - src/unrolled/tasks/word_network.py
        - src/unrolled/training/checkpoint.py
        - src/unrolled/training/checkpoint_files.py
        - src/unrolled/training/device.py
        - src/unrolled/training/gradient.py
        - src/unrolled/training/loop.py
        - src/unrolled/training/optimizer.py
        - src/unrolled/training/team.py
      outs:
        - results/${name}/variants/${key}
        - records/${name}/finetune_variant@${key}.json

  run_ensemble:
    foreach: ${ensembles}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml run_ensemble@${key}
      params:
        - ensembles.${key}
        - tasks.${item.task}
        - compute
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/variants
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/splits.py
        - src/unrolled/data/subwords.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/interface.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/stored_layers.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/attention.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/scalar_mix.py
        - src/unrolled/nn/search.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/table.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/answers.py
        - src/unrolled/scoring/clusters.py
        - src/unrolled/scoring/results.py
        - src/unrolled/scoring/spans.py
        - src/unrolled/scoring/tallies.py
        - src/unrolled/scoring/translations.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/models.py
        - src/unrolled/settings/tasks.py
        - src/unrolled/settings/training.py
        - src/unrolled/settings/translation.py
        - src/unrolled/tasks/evaluation.py
        - src/unrolled/tasks/judges.py
        - src/unrolled/tasks/model.py
        - src/unrolled/tasks/translation/decoding.py
        - src/unrolled/tasks/translation/ensemble.py
        - src/unrolled/tasks/translation/network.py
        - src/unrolled/tasks/translation/translator.py
        - src/unrolled/training/device.py
      outs:
        - results/${name}/ensembles/${key}
        - records/${name}/run_ensemble@${key}.json

  rescore:
    foreach: ${rescoring}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml rescore@${key}
      params:
        - rescoring.${key}
        - tasks.${item.task}
        - compute
      deps:
        - data/raw/${name}
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/variants
        - results/${name}/language_models/trained/${item.language_model}
        - src/unrolled/model_kinds.py
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/limits.py
        - src/unrolled/data/readers/lines.py
        - src/unrolled/data/readers/nbest.py
        - src/unrolled/data/splits.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/subwords.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/interface.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/stored_layers.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/language/interface.py
        - src/unrolled/language/kneser_ney.py
        - src/unrolled/language/neural.py
        - src/unrolled/language/symbols.py
        - src/unrolled/nn/attention.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/class_softmax.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/scalar_mix.py
        - src/unrolled/nn/search.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/table.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/answers.py
        - src/unrolled/scoring/clusters.py
        - src/unrolled/scoring/ranking.py
        - src/unrolled/scoring/results.py
        - src/unrolled/scoring/spans.py
        - src/unrolled/scoring/tallies.py
        - src/unrolled/scoring/translations.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/language.py
        - src/unrolled/settings/models.py
        - src/unrolled/settings/tasks.py
        - src/unrolled/settings/training.py
        - src/unrolled/settings/translation.py
        - src/unrolled/tasks/evaluation.py
        - src/unrolled/tasks/judges.py
        - src/unrolled/tasks/model.py
        - src/unrolled/tasks/translation/decoding.py
        - src/unrolled/tasks/translation/network.py
        - src/unrolled/tasks/translation/rescoring.py
        - src/unrolled/tasks/translation/translator.py
        - src/unrolled/training/device.py
      outs:
        - results/${name}/rescoring/${key}
        - records/${name}/rescore@${key}.json

  probe_translators:
    foreach: ${probes.translators}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml probe_translators@${key}
      params:
        - probes.translators.${key}
        - compute
      deps:
        - results/${name}/variants
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/subwords.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/interface.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/stored_layers.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/attention.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/scalar_mix.py
        - src/unrolled/nn/search.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/table.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/probes/translators.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/models.py
        - src/unrolled/settings/probes.py
        - src/unrolled/settings/tasks.py
        - src/unrolled/settings/training.py
        - src/unrolled/tasks/model.py
        - src/unrolled/tasks/translation/decoding.py
        - src/unrolled/tasks/translation/network.py
        - src/unrolled/tasks/translation/translator.py
        - src/unrolled/training/device.py
      outs:
        - results/${name}/probes/${key}
        - records/${name}/probe_translators@${key}.json

  probe_labels:
    foreach: ${probes.labels}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml probe_labels@${key}
      params:
        - probes.labels.${key}
        - compute
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/examples.py
        - src/unrolled/data/splits.py
        - src/unrolled/data/tags.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/interface.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/stored_layers.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/scalar_mix.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/probes/labels.py
        - src/unrolled/scoring/answers.py
        - src/unrolled/scoring/clusters.py
        - src/unrolled/scoring/results.py
        - src/unrolled/scoring/spans.py
        - src/unrolled/scoring/tallies.py
        - src/unrolled/scoring/translations.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/probes.py
        - src/unrolled/settings/training.py
        - src/unrolled/tasks/bag_of_words.py
        - src/unrolled/tasks/baselines.py
        - src/unrolled/tasks/evaluation.py
        - src/unrolled/tasks/judges.py
        - src/unrolled/training/checkpoint.py
        - src/unrolled/training/checkpoint_files.py
        - src/unrolled/training/device.py
        - src/unrolled/training/gradient.py
        - src/unrolled/training/loop.py
        - src/unrolled/training/optimizer.py
        - src/unrolled/training/team.py
      outs:
        - results/${name}/probes/${key}
        - records/${name}/probe_labels@${key}.json

  probe_senses:
    foreach: ${probes.senses}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml probe_senses@${key}
      params:
        - probes.senses.${key}
        - compute
      deps:
        - data/raw/${name}/${item.train}
        - data/raw/${name}/${item.test}
        - results/${name}/embeddings/${item.embedding}
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/dataset.py
        - src/unrolled/data/limits.py
        - src/unrolled/data/readers/lines.py
        - src/unrolled/data/readers/senses.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/interface.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/stored_layers.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/scalar_mix.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/probes/senses.py
        - src/unrolled/scoring/results.py
        - src/unrolled/scoring/tallies.py
        - src/unrolled/scoring/translations.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/data.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/probes.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/device.py
      outs:
        - results/${name}/probes/${key}
        - records/${name}/probe_senses@${key}.json

  find_contexts:
    foreach: ${probes.contexts}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml find_contexts@${key}
      params:
        - probes.contexts.${key}
        - compute
      deps:
        - data/prepared/${name}/corpora/${item.corpus}
        - results/${name}/embeddings/${item.embedding}
        - results/${name}/embeddings/${item.beside}
        - src/unrolled/storage.py
        - src/unrolled/data/batching.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/data/vocabulary.py
        - src/unrolled/embeddings/bilm.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/embeddings/interface.py
        - src/unrolled/embeddings/ready.py
        - src/unrolled/embeddings/stored_layers.py
        - src/unrolled/embeddings/words.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/characters.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/projected_lstm.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/scalar_mix.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/probes/contexts.py
        - src/unrolled/scoring/word_vectors.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/embeddings.py
        - src/unrolled/settings/probes.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/device.py
      outs:
        - results/${name}/probes/${key}
        - records/${name}/find_contexts@${key}.json

  train_language_model:
    foreach: ${language_models}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_language_model@${key}
      params:
        - language_models.${key}
        - compute
      deps:
        - data/prepared/${name}/corpora/${item.corpus}
        - src/unrolled/storage.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/language/kneser_ney.py
        - src/unrolled/language/neural.py
        - src/unrolled/language/objective.py
        - src/unrolled/language/scores.py
        - src/unrolled/language/stage.py
        - src/unrolled/language/symbols.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/class_softmax.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/results.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/language.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/checkpoint.py
        - src/unrolled/training/checkpoint_files.py
        - src/unrolled/training/device.py
        - src/unrolled/training/gradient.py
        - src/unrolled/training/loop.py
        - src/unrolled/training/optimizer.py
        - src/unrolled/training/team.py
      outs:
        - results/${name}/language_models/trained/${key}
        - records/${name}/train_language_model@${key}.json

  adapt:
    foreach: ${adapted}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml adapt@${key}
      params:
        - adapted.${key}
        - compute
      deps:
        - data/prepared/${name}/corpora
        - results/${name}/language_models/trained/${item.model}
        - src/unrolled/storage.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/language/adapt.py
        - src/unrolled/language/cache.py
        - src/unrolled/language/dynamic.py
        - src/unrolled/language/mixture.py
        - src/unrolled/language/neural.py
        - src/unrolled/language/objective.py
        - src/unrolled/language/scores.py
        - src/unrolled/language/symbols.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/class_softmax.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/transfer.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/results.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/language.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/device.py
        - src/unrolled/training/gradient.py
        - src/unrolled/training/optimizer.py
        - src/unrolled/training/team.py
      outs:
        - results/${name}/language_models/adapted/${key}
        - records/${name}/adapt@${key}.json

  mix:
    foreach: ${mixtures}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml mix@${key}
      params:
        - mixtures.${key}
      deps:
        - results/${name}/language_models
        - src/unrolled/storage.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/language/mixture.py
        - src/unrolled/language/scores.py
        - src/unrolled/language/symbols.py
        - src/unrolled/scoring/results.py
      outs:
        - results/${name}/mixtures/${key}
        - records/${name}/mix@${key}.json

  sample:
    foreach: ${samples}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml sample@${key}
      params:
        - samples.${key}
      deps:
        - results/${name}/language_models/trained/${item.model}
        - src/unrolled/model_kinds.py
        - src/unrolled/storage.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/language/interface.py
        - src/unrolled/language/kneser_ney.py
        - src/unrolled/language/neural.py
        - src/unrolled/language/sampling.py
        - src/unrolled/language/symbols.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/class_softmax.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/language.py
        - src/unrolled/settings/training.py
      outs:
        - results/${name}/samples/${key}
        - records/${name}/sample@${key}.json

  measure_jacobians:
    foreach: ${jacobians}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml measure_jacobians@${key}
      params:
        - jacobians.${key}
      deps:
        - data/prepared/${name}/corpora
        - results/${name}/language_models/trained
        - src/unrolled/storage.py
        - src/unrolled/data/corpus.py
        - src/unrolled/data/spooling.py
        - src/unrolled/data/tokenizer.py
        - src/unrolled/embeddings/folder.py
        - src/unrolled/gradients/jacobians.py
        - src/unrolled/language/neural.py
        - src/unrolled/language/symbols.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/class_softmax.py
        - src/unrolled/nn/cross_entropy.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/shapes.py
        - src/unrolled/nn/softmax.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/gradients.py
        - src/unrolled/settings/language.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/device.py
      outs:
        - results/${name}/jacobians/${key}
        - records/${name}/measure_jacobians@${key}.json

  train_recall:
    foreach: ${recall}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_recall@${key}
      params:
        - recall.${key}
        - compute
      deps:
        - src/unrolled/storage.py
        - src/unrolled/gradients/recall.py
        - src/unrolled/nn/cells.py
        - src/unrolled/nn/dropout.py
        - src/unrolled/nn/feedback.py
        - src/unrolled/nn/recurrent.py
        - src/unrolled/nn/wide_lstm.py
        - src/unrolled/scoring/results.py
        - src/unrolled/settings/base.py
        - src/unrolled/settings/gradients.py
        - src/unrolled/settings/training.py
        - src/unrolled/training/checkpoint.py
        - src/unrolled/training/checkpoint_files.py
        - src/unrolled/training/device.py
        - src/unrolled/training/gradient.py
        - src/unrolled/training/loop.py
        - src/unrolled/training/optimizer.py
        - src/unrolled/training/team.py
      outs:
        - results/${name}/recall/${key}
        - records/${name}/train_recall@${key}.json

  register:
    cmd: python3 workflow/scripts/stage.py params.yaml register
    params:
      - params.yaml:
    deps:
      - results/${name}
      - src/unrolled/storage.py
      - src/unrolled/data/dataset.py
      - src/unrolled/embeddings/ready.py
      - src/unrolled/pipeline/code.py
      - src/unrolled/pipeline/digests.py
      - src/unrolled/pipeline/register.py
      - src/unrolled/pipeline/store.py
      - src/unrolled/scoring/best.py
      - src/unrolled/scoring/results.py
      - src/unrolled/settings/base.py
      - src/unrolled/settings/data.py
      - src/unrolled/tasks/fields.py
    outs:
      - best/${name}
      - records/${name}/register.json

  report:
    cmd: python3 workflow/scripts/stage.py params.yaml report
    params:
      - params.yaml:
    deps:
      - results/${name}
      - src/unrolled/storage.py
      - src/unrolled/data/corpus.py
      - src/unrolled/data/examples.py
      - src/unrolled/data/spooling.py
      - src/unrolled/data/tags.py
      - src/unrolled/data/tokenizer.py
      - src/unrolled/data/vocabulary.py
      - src/unrolled/language/mixture.py
      - src/unrolled/language/scores.py
      - src/unrolled/language/symbols.py
      - src/unrolled/reporting
      - src/unrolled/scoring/answers.py
      - src/unrolled/scoring/best.py
      - src/unrolled/scoring/bootstrap.py
      - src/unrolled/scoring/results.py
      - src/unrolled/scoring/span_errors.py
      - src/unrolled/scoring/tallies.py
      - src/unrolled/scoring/translations.py
      - src/unrolled/scoring/word_vectors.py
      - src/unrolled/settings/base.py
      - src/unrolled/settings/report.py
    outs:
      - reports/${name}:
          cache: false
      - records/${name}/report.json

metrics:
  - reports/${name}/metrics.json

plots:
  - reports/${name}/curves.csv:
      template: workflow/curves.vl.json
      x: epoch
      y: loss
  - reports/${name}/pretraining.png
