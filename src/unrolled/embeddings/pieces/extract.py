"""The stage that takes a transformer's table of pieces."""

from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional as F

from unrolled.declaration import Job
from unrolled.embeddings.pieces.model import STEPS
from unrolled.embeddings.transformer.published import WEIGHTS, files_of
from unrolled.embeddings.transformer.spec import public_name
from unrolled.embeddings.transformer.windows import load_windows
from unrolled.saved.folders import read_description, save_model

_TABLES = ("embeddings.word_embeddings.weight", "embeddings.tok_embeddings.weight")


def extract_pieces(job: Job, transformer_folder: Path, size: int) -> None:
    source = read_description(transformer_folder)
    model, revision = source["settings"]["model"], source["settings"]["revision"]
    files = files_of(model, revision, transformer_folder)
    table = F.normalize(_table(files))
    table -= table.mean(0)
    components = torch.linalg.eigh((table.T @ table).double())[1].flip(1)[:, :size].float()
    components *= components.gather(0, components.abs().argmax(0, keepdim=True)).sign()
    narrow = F.rms_norm(table @ components, components.shape[1:])
    vectors = (narrow * STEPS).round().clamp(-127, 127).to(torch.int8)
    pieces = load_windows(files, revision, source["settings"]["window"]).pieces
    description = {"kind": "pieces", "unknown": pieces.unknown, "licence": source["licence"]}
    description |= {"model": public_name(model), "revision": revision}
    save_model(job.output, description, {"vectors": vectors})
    pieces.tokenizer.save(str(job.output / "tokenizer.json"), pretty=False)


def _table(folder: Path) -> Tensor:
    """Under its usual names, it is read without the rest of the network."""
    tables = []
    for path in folder.glob(WEIGHTS):
        with safe_open(path, "pt") as weights:
            names = weights.keys()
            tables += [weights.get_tensor(name) for name in names if name.endswith(_TABLES)]
    if len(tables) == 1:
        return tables[0].float()
    from unrolled.embeddings.transformer.encoder import load_network

    return load_network(folder).get_input_embeddings().weight
