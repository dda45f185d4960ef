"""The report stage: from the runs' metric files to tables and figures."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from itertools import chain
from pathlib import Path
from typing import cast

from unrolled.data.readers.table import write_csv
from unrolled.declaration import Job
from unrolled.embeddings.kind import is_contextual
from unrolled.kinds import imported
from unrolled.reporting import analysis, gradients, language, teaching, vectors
from unrolled.reporting.advice import Adviser, unscored
from unrolled.reporting.figures import curve_group, draw_curves, draw_gains
from unrolled.reporting.markdown import bullets
from unrolled.reporting.page import Page, Provenance
from unrolled.reporting.predictions import (
    Chosen,
    class_rows,
    class_scores,
    examples,
    out_of_scope,
    reliability,
)
from unrolled.reporting.settings import Report
from unrolled.reporting.stages import RunRole
from unrolled.reporting.summary import Table, Verdicts, combines, save_verdicts, summarize
from unrolled.reporting.tables import overview, score_table
from unrolled.reporting.tracked import only_tracked, tracked
from unrolled.reporting.translation import Translations
from unrolled.scoring.best import Favourite, best_models, small_models
from unrolled.scoring.bootstrap import load_tallies
from unrolled.scoring.results import Results, Score, meaningful, results_in
from unrolled.storage import read_json, write_json
from unrolled.tasks.task_data import TaskData

_ONCE = "Pretraining was not repeated for {}, so the intervals leave out its noise."


def write_report(
    job: Job,
    study: str,
    result_folders: list[Path],
    metrics: dict[str, str],
    pretrained: dict[str, dict[str, Path]],
    own_sections: dict[str, list[Path]],
    records: list[Path],
    settings: Report,
    taught: Sequence[RunRole] = (),
    pretrained_once: Mapping[str, list[str]] = {},
    corpora: Mapping[str, list[Path]] = {},
    favourites: Mapping[str, Favourite] = {},
    without_silver: Mapping[str, dict[str, str]] = {},
) -> None:
    """``own_sections`` are the functions that stages name for their part, each with its folders."""
    stored, verdicts = results_in(result_folders).items(), Verdicts()
    scored = {folder: replace(run, scores=meaningful(run.scores)) for folder, run in stored}
    runs, tallied = list(scored.values()), [(run, load_tallies(f)) for f, run in scored.items()]
    singles = [entry for entry in tallied if not combines(entry[0])]
    every_fraction = summarize(singles, metrics, settings.baselines, verdicts)
    for table in every_fraction:
        read = pretrained.get(table.task, {}).items()
        table.pretrained = {s: is_contextual(folder) for s, folder in read if s in table.values}
        table.without_silver = without_silver.get(table.task, {})
        if len(expected := favourites.get(table.task, Favourite()).systems) == 1:
            table.favourite = expected[0]
        if once := ", ".join(s for s in pretrained_once.get(table.task, []) if s in table.values):
            table.notes[_ONCE.format(once)] = None
    by_task = {task: [table for table in every_fraction if table.task == task] for task in metrics}
    # The main table of a task is the one with the most labels that a model was trained on.
    tabled = filter(None, by_task.values())
    tasks = [next((table for table in every if table.trained), every[0]) for every in tabled]
    tables = tasks + [table for table in every_fraction if table.task not in metrics]
    provenance = {path.stem: _provenance(path) for path in records}
    seconds = {name: stage["core_seconds"] or {} for name, stage in provenance.items()}

    out, drawn = job.output, job.scratch
    models = language.LanguageModels(scored, seconds, verdicts)
    translations = Translations(scored, metrics, seconds, verdicts)
    kept = best_models(scored, metrics, favourites)
    chosen = {task: Chosen(model) for task, model in kept.items() if model.scores}
    advice = [
        Adviser(
            trained,
            chosen.get(task),
            Path("best", study, task),
            teaching.roles_of(taught, task),
            [folder for folder in corpora.get(task, []) if folder.exists()],
            _folders(scored, task, metrics[task], favourites.get(task, Favourite())),
        ).advice()
        for task, every in by_task.items()
        if (trained := [table for table in every if table.ours])
    ]
    advice += [
        unscored(
            task,
            Path("best", study, task),
            model,
            TaskData(Path("data/prepared", study, "tasks", task)),
        )
        for task, model in kept.items()
        if not model.scores
    ]
    body = tracked(overview(tasks, settings.overview))
    for table in tasks:
        best = chosen.get(table.task)
        if steps := settings.ladders.get(table.task):
            body += tracked(translations.ladder(table, steps))
        else:
            body += tracked([*score_table(table), *translations.significance(table)])
        body += _warnings(table)
        parts = [
            translations.lengths(table, settings.lengths.get(table.task, []), drawn),
            teaching.side_by_side(by_task[table.task], taught, seconds, drawn),
            analysis.label_curve(by_task[table.task], drawn),
            *(analysis.depth_figure(table, drawn), analysis.sweeps(table), analysis.errors(table)),
            class_scores(table.task, best),
            reliability(table, best.model.system if best else "", drawn),
            out_of_scope(table),
        ]
        body += tracked(chain(*parts))
    body += tracked([*translations.ensembles(), *translations.rescoring()])
    body += tracked([*analysis.mixes(tasks, drawn), *models.tables(settings.tables, drawn)])
    for function, folders in own_sections.items():
        body += imported(function)(folders, drawn)
    body += tracked([*gradients.recall(tables, drawn), *vectors.sizes(runs, drawn)])
    body += vectors.neighbours(result_folders, settings.neighbours, drawn)
    # What is left: the biLMs' perplexities in both directions, and every score of word vectors.
    others = [r for r in tallied if r[0].scores[0].system not in set(models.rows) - models.bilms]
    for table in summarize(others, metrics, {}, verdicts):
        if table.task not in (*metrics, "recall") and table.metric != "coverage":
            body += [*tracked(score_table(table)), *_warnings(table)]
    page = Page(study, advice, settings.notes, provenance, drawn)
    page.write_tracked(out, body)
    save_verdicts(verdicts, out / "verdicts.json")

    scores = (
        asdict(score) | {"fraction": f"{score.fraction:g}", "value": round(score.value, 3)}
        for run in runs
        for score in run.scores
    )
    write_csv(out / "results.csv", [field.name for field in fields(Score)], scores)
    write_json(out / "provenance.json", {"stages": provenance})
    titles = {s: table.title for table in reversed(settings.tables.values()) for s in table.systems}
    whole = _with_most_labels(runs, tasks)
    if curved := [run for run in whole if len(run.curve) > 1]:
        draw_curves(curved, out / "curves.png", titles)
    if tasks:
        compared = [table for table in tasks if "random" in table.values]
        draw_gains(compared or tasks, out / "pretraining.png")
    # These two are what `dvc metrics` and `dvc plots` read.
    (out / "metrics.json").write_text(json.dumps(_headlines(tables), indent=1) + "\n")
    columns = ["group", "system", "seed", "epoch", "split", "loss"]
    write_csv(out / "curves.csv", columns, _losses(whole))
    if counts := list(analysis.span_types(tasks)):
        write_csv(out / "span-types.csv", list(counts[0]), counts)
    if classes := [row for task, best in chosen.items() for row in class_rows(task, best)]:
        write_csv(out / "classes.csv", list(classes[0]), classes)
    shown = [examples(task, best, settings.examples) for task, best in chosen.items()]
    page.write_html(out, body if settings.examples else only_tracked(body), shown)


def _provenance(path: Path) -> Provenance:
    record = read_json(path)
    return cast(Provenance, {key: record.get(key) for key in Provenance.__annotations__})


def _folders(
    scored: dict[Path, Results], task: str, metric: str, favourite: Favourite
) -> dict[str, Path]:
    """Where each system's model is: the first of those with the most labels."""
    falling = sorted(scored.items(), key=lambda item: -item[1].scores[0].fraction)
    folders = {
        run.scores[0].system: folder
        for folder, run in reversed(falling)
        if run.scores[0].task == task and "runs" in run.details
    }
    small = small_models(scored, task, metric, favourite)
    return folders | {model.system: model.folder for model in reversed(small)}


def _warnings(table: Table) -> list[str]:
    if not table.warnings:
        return []
    count = f"Warnings in the prepared data's data.json: {len(table.warnings)}."
    return [*tracked([count, ""]), *bullets(table.warnings)]


def _headlines(tables: list[Table]) -> dict[str, dict[str, dict[str, float]]]:
    return {
        table.title: {
            system: {
                "_".join(column): round(table.mean(system, column), 2)
                for column in columns
                if column[1] == table.metric
            }
            for system, columns in table.values.items()
        }
        for table in tables
        if table.metric != "coverage"
    }


def _with_most_labels(runs: list[Results], tasks: list[Table]) -> list[Results]:
    """The curve of a run on fewer labels would pass for a bad seed of the same system."""
    fractions = {table.task: table.fraction for table in tasks}
    return [run for run in runs if any(s.fraction >= fractions.get(s.task, 0) for s in run.scores)]


def _losses(runs: list[Results]) -> Iterable[dict[str, str | float | None]]:
    return (
        {
            "group": curve_group(run),
            "system": run.scores[0].system,
            "seed": run.scores[0].seed,
            "epoch": round(point["epoch"], 3),
            "split": split,
            "loss": round(point[f"{split}_loss"], 4),
        }
        for run in runs
        for point in run.curve
        for split in ("train", "dev")
        if f"{split}_loss" in point
    )
