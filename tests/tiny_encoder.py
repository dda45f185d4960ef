"""A transformer of any family with random weights, small enough to make in each test."""

import json
import string

import numpy as np

WORDS = ["Ada", "Chen", "Lima", "Oslo", "visits", "leaves", "likes", "today", "again"]
MARKS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
FAMILIES = {
    "bert": {},
    "roberta": {},
    "distilbert": {"hidden_dim": 24},
    "mpnet": {},
    "albert": {"embedding_size": 8},
    "roberta-prelayernorm": {},
    "modernbert": dict.fromkeys(
        ("bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"), 2
    ),
}


def write_encoder(folder, family="bert", seed=0):
    import tokenizers
    import torch
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    letters = [*string.ascii_letters, *".[]"]
    pieces = [*MARKS.values(), *WORDS, *letters, *(f"##{letter}" for letter in letters)]
    rules = tokenizers.Tokenizer(
        tokenizers.models.WordPiece({p: n for n, p in enumerate(pieces)}, unk_token="[UNK]")
    )
    rules.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=False)
    rules.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    rules.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=rules, model_max_length=64, **MARKS)
    tokenizer.save_pretrained(folder)
    shape = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    shape |= {"vocab_size": len(pieces), "intermediate_size": 24, "max_position_embeddings": 68}
    config = AutoConfig.for_model(family, **shape, pad_token_id=0, **FAMILIES[family])
    network, random = AutoModel.from_config(config), np.random.default_rng(seed)
    for _, weight in sorted(network.named_parameters()):
        if weight.ndim > 1:
            weight.data = torch.from_numpy(random.normal(0, 0.2, weight.shape)).float()
    network.save_pretrained(folder)
    return folder


def add_modules(folder, pooling, *later, **prompts):
    """Makes it a sentence encoder, laid out as sentence-transformers saves one."""
    import torch
    from safetensors.torch import save_file

    kinds = ["Transformer", "Pooling", *later]
    paths = ["", *(f"{number}_{kind}" for number, kind in enumerate(kinds) if number)]
    files = {
        "modules.json": [
            {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for n, (kind, path) in enumerate(zip(kinds, paths, strict=True))
        ],
        "1_Pooling/config.json": {"word_embedding_dimension": 16} | pooling,
        "config_sentence_transformers.json": prompts,
    }
    if "Dense" in later:
        files["2_Dense/config.json"] = {"in_features": 16, "out_features": 10, "bias": True}
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    if "Dense" in later:
        drawn = torch.from_numpy(np.random.default_rng(0).normal(0, 0.3, (10, 17))).float()
        weights = {"linear.weight": drawn[:, 1:].clone(), "linear.bias": drawn[:, 0].clone()}
        save_file(weights, folder / "2_Dense/model.safetensors")
    return folder
