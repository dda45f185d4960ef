"""What translators make of a user's own sentences: outputs, attention and encoder states."""

from pathlib import Path
from typing import TypedDict, cast

import torch

from unrolled.declaration import Job
from unrolled.probes.stages import TranslatorProbe
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.tasks.translation.model import TranslatorNetwork
from unrolled.tasks.translation.parallel import Pair
from unrolled.tasks.translation.subwords import END
from unrolled.training.device import claim_device

_MAPS = 4


class AttentionMap(TypedDict):
    source: list[str]
    target: list[str]
    weights: list[list[float]]  # (target, source)


class Inspection(TypedDict):
    """``translators.json``: the probe's settings, and then what it found."""

    sentences: list[str]
    attention: str | None
    encoder: str | None
    groups: list[list[list[str]]]
    maps: list[AttentionMap]
    summaries: list[list[list[float]]]  # for each panel, (sentences, width)
    translations: dict[str, list[str]]  # by variant


def probe_translators(
    job: Job, model_folders: list[Path], settings: TranslatorProbe, compute: Compute
) -> None:
    pairs = [Pair(sentence) for sentence in settings.sentences]
    inspection = cast(Inspection, settings.model_dump() | {"maps": [], "summaries": []})
    with claim_device(compute, 0) as device, torch.no_grad():
        models = {path.name: TranslatorNetwork.load(path).to(device) for path in model_folders}
        translations = {name: models[name].predict(pairs) for name in settings.variants}
        if settings.attention:
            inspection["maps"] = [_map(models[settings.attention], pair) for pair in pairs[:_MAPS]]
        for panel in settings.groups:
            sentences = [sentence for group in panel for sentence in group]
            memory, _ = models[str(settings.encoder)].encode(sentences)
            inspection["summaries"].append(memory.summary.tolist())
    write_json(job.output / "translators.json", {**inspection, "translations": translations})


def _map(model: TranslatorNetwork, pair: Pair) -> AttentionMap:
    """The attention of each piece of the model's own translation."""
    decoded, written = model.forced([Pair(pair.source, model.predict([pair])[0])])
    read, pieces = model.source.pieces(), model.target.pieces()
    assert decoded.attention is not None
    return {
        "source": [read[index] for index in [*model.source.encode(pair.source), END]],
        "target": [pieces[index] for index in written[0].tolist()],
        "weights": decoded.attention[0].tolist(),
    }
