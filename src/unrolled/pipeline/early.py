"""Publishing each task's model as soon as it is trained, before the systems are compared.

`register` and `export` own these folders, and write them again once there is a verdict. DVC runs
one stage at a time and has no use for this.
"""

import sys

from unrolled.declaration import Job, Stage
from unrolled.pipeline.graph import Graph
from unrolled.reporting.keeping import favourites
from unrolled.scoring.best import best_models
from unrolled.scoring.results import results_in
from unrolled.storage import replacing_folder

NAME = "model"  # the target, and what `stage.py` is told


def first_stages(graph: Graph) -> list[Stage]:
    """Those that train what is expected to win. None if any task has to compare its systems."""
    stages, study = [], graph.study
    for task, favourite in favourites(study).items():
        if favourite.final and favourite.systems:
            stages.append(graph.producers[favourite.final])
            continue
        runs = [stage for stage in graph.stages.values() if stage.tags.get("task") == task]
        expected = [stage for stage in runs if stage.tags["system"] in favourite.systems]
        if study.systems(task) and not expected:
            return []
        stages += expected
    return stages


def publish(graph: Graph) -> None:
    from unrolled.reporting.register import copy_kept

    study = graph.study
    metrics = {name: task.metric for name, task in study.tasks.items()}
    scored = results_in([stage.output for stage in first_stages(graph)])
    models = best_models(scored, metrics, favourites(study))
    with replacing_folder(graph.best) as folder:
        copy_kept(models, folder)
    for stage in graph.stages.values():
        if stage.output.is_relative_to(graph.exports):
            with replacing_folder(stage.output) as folder:
                stage.run(Job(folder, graph.workplace(stage), stage.name, last=stage.output))
    for task in models:
        print(f"The model is ready in {graph.best / task}.", file=sys.stderr)
