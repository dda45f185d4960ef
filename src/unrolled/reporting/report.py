"""The report stage: from the runs' metric files to tables and figures."""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from unrolled.job import Job
from unrolled.reporting import gradients, language, vectors
from unrolled.reporting.figures import curve_group, draw_curves, draw_gains
from unrolled.reporting.markdown import render, score_table
from unrolled.reporting.summary import Table, summarize
from unrolled.scoring.results import Results, Score
from unrolled.settings.report import Report
from unrolled.storage import read_json, write_json

_PROVENANCE = ("commit", "seconds", "core_seconds", "inputs", "versions")


def write_report(
    job: Job,
    study: str,
    folders: list[Path],
    metrics: dict[str, str],
    records: list[Path],
    settings: Report,
) -> None:
    runs = [Results.load(folder) for folder in folders if (folder / "metrics.json").exists()]
    tables = summarize(runs, metrics)
    stages = {path.stem: read_json(path) for path in records}
    commits = sorted({_short(stage["commit"]) for stage in stages.values() if stage["commit"]})
    provenance = {name: {k: stage.get(k) for k in _PROVENANCE} for name, stage in stages.items()}

    out = job.output
    models = language.Models(runs, stages)
    sections = [score_table(table) for table in tables if table.task in metrics]
    sections += [models.tables(settings.tables, out), language.samples(folders)]
    sections += [gradients.jacobians(folders, out), gradients.recall(tables, out)]
    sections += [vectors.sizes(runs, out), vectors.neighbours(folders, settings.neighbours, out)]
    # What is left: the biLMs' perplexities, and every score of the word vectors.
    others = [run for run in runs if run.scores[0].system not in models.rows]
    rest = (table for table in summarize(others, metrics) if table.task not in (*metrics, "recall"))
    sections += map(score_table, rest)
    page = render(study, sections, commits, settings.notes)
    (out / "tables.md").write_text(page, encoding="utf-8")

    scores = (asdict(s) | {"value": round(s.value, 3)} for run in runs for s in run.scores)
    _write_csv(out / "results.csv", [field.name for field in fields(Score)], scores)
    write_json(out / "provenance.json", {"stages": provenance})
    titles = {s: table.title for table in reversed(settings.tables.values()) for s in table.systems}
    draw_curves(runs, out / "curves.png", titles)
    if metrics:
        draw_gains([table for table in tables if table.task in metrics], out / "pretraining.png")
    # These two are what `dvc metrics` and `dvc plots` read.
    (out / "metrics.json").write_text(json.dumps(_headlines(tables), indent=1) + "\n")
    columns = ["group", "system", "seed", "epoch", "split", "loss"]
    _write_csv(out / "curves.csv", columns, _losses(runs))


def _short(commit: str) -> str:
    sha, dash, mark = commit.partition("-")
    return sha[:10] + dash + mark


def _headlines(tables: list[Table]) -> dict[str, Any]:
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
    }


def _losses(runs: list[Results]) -> Iterable[dict[str, Any]]:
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


def _write_csv(path: Path, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
