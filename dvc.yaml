# The stages of the study in params.yaml. `unrolled init .` renews a project's copy,
# and keeps any stages that you have added to it.
# Written by `make generate` from the stages' declarations. Do not edit it.
#
# Every output persists. A stage replaces its own, so the last good one outlives a failure. It also
# keeps DVC's run cache out, which cannot tell parameters apart by a key called `size`.

vars:  # so that a study can leave these sections out
  - compute: {}
  - files: {}
  - corpora: {}
  - tasks: {}
  - word2vec: {}
  - bilm: {}
  - transformers: {}
  - pieces: {}
  - stacks: {}
  - pretrained: {}
  - continued: {}
  - averaged: {}
  - predictions: {}
  - variants: {}
  - unlabelled: {}
  - students: {}
  - back_translated: {}
  - audits: {}
  - language_models: {}
  - adapted: {}
  - mixtures: {}
  - samples: {}
  - probes: {labels: {}, senses: {}, contexts: {}, translators: {}}
  - ensembles: {}
  - rescoring: {}
  - jacobians: {}
  - recall: {}
  - exports: {}

stages:
  fetch:  # Download a data set of the catalog, or take it from the mirror.
    foreach: ${datasets}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml fetch@${item} --version 1
      deps:
        - data/catalog/${item}
      outs:
        - data/raw/${name}/${item}: &kept {persist: true}
        - records/${name}/fetch@${item}.json: *kept

  copy:  # Copy your own file or folder into the study.
    foreach: ${files}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml copy@${key} --version 1 --defaults 4
      params: ["files.${key}"]
      deps:
        - ${item}
      outs:
        - data/raw/${name}/${key}: *kept
        - records/${name}/copy@${key}.json: *kept

  tokenize:  # Turn raw text into a corpus of word ids, without any task's dev and test.
    foreach: ${corpora}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml tokenize@${key} --version 2 --defaults 4
      params: ["corpora.${key}"]
      deps:
        - data/raw/${name}
      outs:
        - data/prepared/${name}/corpora/${key}: *kept
        - records/${name}/tokenize@${key}.json: *kept

  prepare:  # Read, split and check a task's labelled files.
    foreach: ${tasks}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml prepare@${key} --version 3 --defaults 4
      params: ["tasks.${key}.kind", "tasks.${key}.data"]
      deps:
        - data/raw/${name}/${item.data.source}
      outs:
        - data/prepared/${name}/tasks/${key}: *kept
        - records/${name}/prepare@${key}.json: *kept
        - splits/${name}/${key}.json: {<<: *kept, cache: false}

  hold_out:  # List a task's dev and test text, which no corpus may keep.
    foreach: ${tasks}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml hold_out@${key} --version 1
      deps:
        - data/prepared/${name}/tasks/${key}
      outs:
        - data/raw/${name}/_held_out/${key}: *kept
        - records/${name}/hold_out@${key}.json: *kept

  train_word2vec:  # Train CBOW or skip-gram vectors on a tokenized corpus.
    foreach: ${word2vec}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_word2vec@${key} --version 2 --defaults 4
      params: ["word2vec.${key}"]
      deps:
        - data/prepared/${name}/corpora/${item.corpus}
      outs:
        - results/${name}/embeddings/${key}: *kept
        - records/${name}/train_word2vec@${key}.json: *kept

  train_bilm:  # Pretrain a biLM on a tokenized corpus.
    foreach: ${bilm}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_bilm@${key} --version 2 --defaults 4 --compute ${compute}
      params: ["bilm.${key}"]
      deps:
        - data/prepared/${name}/corpora/${item.corpus}
      outs:
        - results/${name}/embeddings/${key}: *kept
        - records/${name}/train_bilm@${key}.json: *kept

  pin_transformer:  # Download a transformer, and record which revision of it is read.
    foreach: ${transformers}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml pin_transformer@${key} --version 3 --defaults 4
      params: ["transformers.${key}"]
      outs:
        - results/${name}/embeddings/${key}: *kept
        - records/${name}/pin_transformer@${key}.json: *kept

  extract_pieces:  # Take a transformer's table of pieces, and make it narrow.
    foreach: ${pieces}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml extract_pieces@${key} --version 4 --defaults 4
      params: [{params.yaml: }]
      deps:
        - results/${name}/embeddings/${item.transformer}
        - data/prepared/${name}
      outs:
        - results/${name}/embeddings/${key}: *kept
        - records/${name}/extract_pieces@${key}.json: *kept

  stack:  # Put two embeddings side by side.
    foreach: ${stacks}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml stack@${key} --version 1 --defaults 4
      params: ["stacks.${key}"]
      deps:
        - results/${name}/embeddings/${item.of[0]}
        - results/${name}/embeddings/${item.of[1]}
      outs:
        - results/${name}/embeddings/${key}: *kept
        - records/${name}/stack@${key}.json: *kept

  skip_pretraining:  # Stand for no pretraining, as a folder like any other embedding's.
    cmd: python3 workflow/scripts/stage.py params.yaml skip_pretraining --version 1
    outs:
      - results/${name}/embeddings/random: *kept
      - records/${name}/skip_pretraining.json: *kept

  reuse:  # Take a finished embedding, or a task's model, from elsewhere.
    foreach: ${pretrained}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml reuse@${key} --version 2 --defaults 4
      params: ["pretrained.${key}"]
      deps:
        - ${item.from}
      outs:
        - results/${name}/embeddings/${key}: *kept
        - records/${name}/reuse@${key}.json: *kept

  continue_bilm:  # Go on pretraining a biLM, on a task's training text.
    foreach: ${continued}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml continue_bilm@${key} --version 2 --defaults 4 --compute ${compute}
      params: ["continued.${key}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.bilm}
      outs:
        - results/${name}/embeddings/${key}: *kept
        - records/${name}/continue_bilm@${key}.json: *kept

  score_baseline:  # Score the simple systems that a task's models have to beat.
    foreach: ${tasks}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml score_baseline@${key} --version 3 --defaults 4
      params: ["tasks.${key}"]
      deps:
        - data/prepared/${name}/tasks/${key}
      outs:
        - results/${name}/baselines/${key}: *kept
        - records/${name}/score_baseline@${key}.json: *kept

  score_averaged:  # Score an MLP on the mean of a text's vectors.
    foreach: ${averaged}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml score_averaged@${key} --version 2 --defaults 4
      params: ["averaged.${key}", "tasks.${item.task}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
      outs:
        - results/${name}/averaged/${key}: *kept
        - records/${name}/score_averaged@${key}.json: *kept

  score_predictions:  # Score another tool's predictions.
    foreach: ${predictions}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml score_predictions@${key} --version 2 --defaults 4
      params: ["predictions.${key}", "tasks.${item.task}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - data/raw/${name}/${item.source}
      outs:
        - results/${name}/predictions/${key}: *kept
        - records/${name}/score_predictions@${key}.json: *kept

  finetune:  # Train and score a task's model with one embedding and seed.
    matrix:
      task: ${grid.tasks}
      embedding: ${grid.embeddings}
      seed: ${grid.seeds}
    cmd: python3 workflow/scripts/stage.py params.yaml finetune@${key} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 --defaults 4 --compute ${compute}
    params: ["tasks.${item.task}"]
    deps:
      - data/prepared/${name}/tasks/${item.task}
      - results/${name}/embeddings/${item.embedding}
    outs:
      - results/${name}/tasks/${item.task}/${item.embedding}/seed${item.seed}: *kept
      - records/${name}/finetune@${key}.json: *kept

  finetune_variant:  # Train and score a task's model with changed settings.
    foreach: ${variants}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml finetune_variant@${key} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 --defaults 4 --compute ${compute}
      params: ["tasks.${item.task}", "variants.${key}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
        - data/prepared/${name}
      outs:
        - results/${name}/variants/${key}: *kept
        - records/${name}/finetune_variant@${key}.json: *kept

  gather_text:  # Choose raw text for a task, split as its labels are, without dev and test.
    foreach: ${unlabelled}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml gather_text@${key} --version 5 --defaults 4
      params: ["unlabelled.${key}", "tasks.${item.task}.data"]
      deps:
        - data/raw/${name}
        - data/prepared/${name}/tasks/${item.task}
      outs:
        - data/prepared/${name}/unlabelled/${key}: *kept
        - records/${name}/gather_text@${key}.json: *kept

  label_text:  # Have a student's teachers label the raw text.
    foreach: ${students}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml label_text@${key} --version 2 --defaults 4
      params: ["students.${key}", "tasks.${item.task}", "unlabelled.${item.text}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - data/prepared/${name}/unlabelled/${item.text}
        - results/${name}/variants
        - results/${name}/embeddings
      outs:
        - results/${name}/labelled/${key}: *kept
        - records/${name}/label_text@${key}.json: *kept

  teach:  # Train and score a student, on true labels and on its teachers'.
    foreach: ${students}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml teach@${key} --version 3,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 --defaults 4 --compute ${compute}
      params: ["tasks.${item.task}", "students.${key}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
        - data/prepared/${name}/unlabelled/${item.text}
        - results/${name}/labelled/${key}
        - results/${name}/variants
      outs:
        - results/${name}/students/${key}: *kept
        - records/${name}/teach@${key}.json: *kept

  back_translate:  # Train a translator the other way round, and have it translate the raw text.
    foreach: ${back_translated}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml back_translate@${key} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 --defaults 4 --compute ${compute}
      params: ["tasks.${item.task}", "back_translated.${key}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/random
        - data/prepared/${name}/unlabelled/${item.text}
      outs:
        - results/${name}/synthetic/${key}: *kept
        - records/${name}/back_translate@${key}.json: *kept

  finetune_back_translated:  # Train and score a translator, on true pairs and on back-translated ones.
    foreach: ${back_translated}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml finetune_back_translated@${key} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 --defaults 4 --compute ${compute}
      params: ["tasks.${item.task}", "back_translated.${key}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
        - results/${name}/synthetic/${key}
      outs:
        - results/${name}/back_translated/${key}: *kept
        - records/${name}/finetune_back_translated@${key}.json: *kept

  audit:  # Rank the training examples that are likeliest to be labelled wrongly.
    foreach: ${audits}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml audit@${key} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 --defaults 4 --compute ${compute}
      params: [{params.yaml: }]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
      outs:
        - results/${name}/audits/${key}: *kept
        - records/${name}/audit@${key}.json: *kept

  train_language_model:  # Train and score a Kneser-Ney or neural language model.
    foreach: ${language_models}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_language_model@${key} --version 1 --defaults 4 --compute ${compute}
      params: ["language_models.${key}"]
      deps:
        - data/prepared/${name}/corpora/${item.corpus}
      outs:
        - results/${name}/language_models/trained/${key}: *kept
        - records/${name}/train_language_model@${key}.json: *kept

  adapt:  # Score a language model that goes on learning from what it has scored.
    foreach: ${adapted}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml adapt@${key} --version 1 --defaults 4
      params: ["adapted.${key}"]
      deps:
        - data/prepared/${name}/corpora
        - results/${name}/language_models/trained/${item.model}
      outs:
        - results/${name}/language_models/adapted/${key}: *kept
        - records/${name}/adapt@${key}.json: *kept

  mix:  # Interpolate language models, with weights fitted on dev.
    foreach: ${mixtures}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml mix@${key} --version 1 --defaults 4
      params: ["mixtures.${key}"]
      deps:
        - results/${name}/language_models
      outs:
        - results/${name}/mixtures/${key}: *kept
        - records/${name}/mix@${key}.json: *kept

  sample:  # Generate text for the report.
    foreach: ${samples}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml sample@${key} --version 1 --defaults 4
      params: ["samples.${key}"]
      deps:
        - results/${name}/language_models/trained/${item.model}
      outs:
        - results/${name}/samples/${key}: *kept
        - records/${name}/sample@${key}.json: *kept

  probe_labels:  # Train a linear classifier on each layer of an embedding.
    foreach: ${probes.labels}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml probe_labels@${key} --version 2 --defaults 4 --compute ${compute}
      params: ["probes.labels.${key}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/embeddings/${item.embedding}
      outs:
        - results/${name}/probes/${key}: *kept
        - records/${name}/probe_labels@${key}.json: *kept

  probe_senses:  # Find word senses by the nearest centroid in each layer.
    foreach: ${probes.senses}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml probe_senses@${key} --version 1 --defaults 4
      params: ["probes.senses.${key}"]
      deps:
        - data/raw/${name}/${item.train}
        - data/raw/${name}/${item.test}
        - results/${name}/embeddings/${item.embedding}
      outs:
        - results/${name}/probes/${key}: *kept
        - records/${name}/probe_senses@${key}.json: *kept

  find_contexts:  # Find a word's nearest uses in other sentences.
    foreach: ${probes.contexts}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml find_contexts@${key} --version 1 --defaults 4
      params: ["probes.contexts.${key}"]
      deps:
        - data/prepared/${name}/corpora/${item.corpus}
        - results/${name}/embeddings/${item.embedding}
        - results/${name}/embeddings/${item.beside}
      outs:
        - results/${name}/probes/${key}: *kept
        - records/${name}/find_contexts@${key}.json: *kept

  probe_translators:  # Collect sample translations, attention maps and encoder states.
    foreach: ${probes.translators}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml probe_translators@${key} --version 1 --defaults 4
      params: ["probes.translators.${key}"]
      deps:
        - results/${name}/variants
      outs:
        - results/${name}/probes/${key}: *kept
        - records/${name}/probe_translators@${key}.json: *kept

  run_ensemble:  # Translate with several models that search together.
    foreach: ${ensembles}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml run_ensemble@${key} --version 3 --defaults 4
      params: ["ensembles.${key}", "tasks.${item.task}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/variants
      outs:
        - results/${name}/ensembles/${key}: *kept
        - records/${name}/run_ensemble@${key}.json: *kept

  rescore:  # Rank n-best lists anew, with weights tuned on dev.
    foreach: ${rescoring}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml rescore@${key} --version 3 --defaults 4
      params: ["rescoring.${key}", "tasks.${item.task}"]
      deps:
        - data/prepared/${name}/tasks/${item.task}
        - results/${name}/variants
        - data/raw/${name}
        - results/${name}/language_models/trained/${item.language_model}
      outs:
        - results/${name}/rescoring/${key}: *kept
        - records/${name}/rescore@${key}.json: *kept

  measure_jacobians:  # Measure how far back a language model's gradient reaches.
    foreach: ${jacobians}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml measure_jacobians@${key} --version 1 --defaults 4
      params: ["jacobians.${key}"]
      deps:
        - results/${name}/language_models/trained
        - data/prepared/${name}/corpora
      outs:
        - results/${name}/jacobians/${key}: *kept
        - records/${name}/measure_jacobians@${key}.json: *kept

  train_recall:  # Train a cell to recall a symbol over growing distances.
    foreach: ${recall}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_recall@${key} --version 1 --defaults 4
      params: ["recall.${key}"]
      outs:
        - results/${name}/recall/${key}: *kept
        - records/${name}/train_recall@${key}.json: *kept

  train_final:  # Where there are folds, train the system that is expected to win on every label.
    foreach: ${tasks}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml train_final@${key} --version 2,tagging=3,labelling=3,translation=2,classification=2,spans=3,multilabel=2 --defaults 4 --compute ${compute}
      params: [{params.yaml: }]
      deps:
        - data/prepared/${name}
        - results/${name}/embeddings
      outs:
        - results/${name}/models/${key}: *kept
        - records/${name}/train_final@${key}.json: *kept

  register:  # Keep each task's best model, in a folder and in MLflow's registry.
    cmd: python3 workflow/scripts/stage.py params.yaml register --version 3 --defaults 4
    params: [{params.yaml: }]
    deps:
      - results/${name}
    outs:
      - best/${name}: *kept
      - records/${name}/register.json: *kept

  report:  # Write the tables, the figures and the page.
    cmd: python3 workflow/scripts/stage.py params.yaml report --version 7 --defaults 4
    params: [{params.yaml: }]
    deps:
      - results/${name}
    outs:
      - reports/${name}: {<<: *kept, cache: false}
      - records/${name}/report.json: *kept

  export:  # Write a task's best model as ONNX, and check it on dev.
    foreach: ${exports}
    do:
      cmd: python3 workflow/scripts/stage.py params.yaml export@${key} --version 3 --defaults 4
      params: ["exports.${key}"]
      deps:
        - best/${name}
        - data/prepared/${name}/tasks/${key}
      outs:
        - exports/${name}/${key}: *kept
        - records/${name}/export@${key}.json: *kept

metrics:
  - reports/${name}/metrics.json

plots:
  - reports/${name}/curves.csv:
      template: workflow/curves.vl.json
      x: epoch
      y: loss
  - reports/${name}/pretraining.png
