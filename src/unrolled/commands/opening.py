"""A task's model, opened for a command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from unrolled.saved.folders import is_export, model_kind


@contextmanager
def device_for(model: Path, cores: int) -> Iterator[str]:
    """An export needs no torch."""
    if is_export(model):
        yield "cpu"
        return
    from unrolled.settings.training import Compute
    from unrolled.training.device import claim_device

    with claim_device(Compute(threads=cores), 0) as device:
        yield str(device)


@contextmanager
def opened_model(model: Path, kinds: tuple[str, ...], cores: int) -> Iterator[Any]:
    """A `Responder`."""
    kind = model_kind(model, kinds, exports=True)
    with device_for(model, cores) as device:
        if is_export(model):
            from unrolled.runtime.exported import Exported

            yield Exported(model, cores)
        else:
            from unrolled.tasks.model import network_of

            yield network_of(kind).load(model).to(device)
