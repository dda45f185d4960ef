"""The stage that takes a transformer's table of pieces."""

from pathlib import Path

import torch
from torch.nn import functional as F

from unrolled.embeddings.pieces.model import STEPS
from unrolled.embeddings.transformer.encoder import load_network, load_windows
from unrolled.embeddings.transformer.published import files_of
from unrolled.embeddings.transformer.spec import public_name
from unrolled.job import Job
from unrolled.model_folder import read_description, save_model


def extract_pieces(job: Job, transformer_folder: Path, size: int) -> None:
    about = read_description(transformer_folder)
    model, revision = about["settings"]["model"], about["settings"]["revision"]
    files = files_of(model, revision, transformer_folder)
    table = F.normalize(load_network(files).get_input_embeddings().weight)
    table -= table.mean(0)
    components = torch.linalg.eigh((table.T @ table).double())[1].flip(1)[:, :size].float()
    components *= components.gather(0, components.abs().argmax(0, keepdim=True)).sign()
    narrow = F.rms_norm(table @ components, components.shape[1:])
    vectors = (narrow * STEPS).round().clamp(-127, 127).to(torch.int8)
    pieces = load_windows(files, about["settings"]["window"]).pieces
    description = {"kind": "pieces", "unknown": pieces.unknown, "licence": about["licence"]}
    description |= {"model": public_name(model), "revision": revision}
    save_model(job.output, description, {"vectors": vectors})
    pieces.tokenizer.save(str(job.output / "tokenizer.json"), pretty=False)
