"""A study as a graph of stages. The Snakemake rules and ``dvc.yaml`` both spell out this graph."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from unrolled.data.catalog import CATALOG
from unrolled.pipeline.language_stages import language_stages
from unrolled.pipeline.probe_stages import probe_stages
from unrolled.pipeline.project_checks import check_project
from unrolled.pipeline.stage import Stage
from unrolled.pipeline.translation_stages import translation_stages
from unrolled.settings.checks import load_study

WHOLE_FILE = ""  # as a parameter key


class Graph:
    """Paths are relative to the project's root, which is the working directory."""

    def __init__(self, parameters: Path) -> None:
        self.parameters = parameters
        self.study = study = load_study(parameters)
        self.raw = Path("data/raw", study.name)
        self.prepared = Path("data/prepared", study.name)
        self.results = Path("results", study.name)
        self.records = Path("records", study.name)
        self.report = Path("reports", study.name)
        self.best = Path("best", study.name)
        self.cache = Path("results/.cache")
        stages = [*self._data(), *self._embeddings(), *self._tasks()]
        stages += language_stages(study, self.prepared / "corpora", self.results)
        stages += probe_stages(study, self.raw, self.prepared, self.results)
        stages += translation_stages(study, self.raw, self.prepared, self.results)
        stages += [self._register(stages), self._report(stages)]
        own = [self.raw, self.prepared, self.results, self.records, self.report, self.best]
        check_project(parameters, study, stages, own)
        self.stages = {stage.name: stage for stage in stages}  # each after those that it needs
        self.producers = {stage.output: stage for stage in stages}

    def record(self, stage: Stage) -> Path:
        return self.records / f"{stage.name}.json"

    def workplace(self, stage: Stage) -> Path:
        """Scratch space. Both runners delete a stage's outputs before it runs, but never this."""
        return self.results / ".work" / stage.name

    def settings(self, stage: Stage) -> dict[str, Any]:
        """The stage's parameters as they were written. Defaults count as code."""
        written = self.study.model_dump(mode="json", exclude_unset=True, by_alias=True)
        written["compute"].pop("checkpoint_seconds", None)  # it changes no result
        found = {}
        for key in stage.keys:
            found[key] = written
            for part in filter(None, key.split(".")):
                found[key] = found[key][part]
        return found

    def targets(self) -> dict[str, list[Stage]]:
        """What can be asked for by name: a step, a task, or anything else that has a name."""
        study, stages = self.study, list(self.stages.values())
        folders = {
            "fetch": self.raw,
            "tokenize": self.prepared,
            "pretrain": self.results / "embeddings",
            "register": self.best,
            "report": self.report,
            **{name: self.results / "embeddings" / name for name in study.embeddings},
            **{name: self.results / "variants" / name for name in study.variants},
        }
        found = {
            name: [stage for stage in stages if stage.output.is_relative_to(folder)]
            for name, folder in folders.items()
        }
        for name in study.tasks:
            found[name] = [stage for stage in stages if stage.arguments.get("task") == name]
        for stage in stages:
            if stage.action.startswith(
                ("language.", "gradients.", "probes.", "tasks.translation.", "tasks.averaged")
            ):
                found[stage.output.name] = [stage]
        found["finetune"] = [stage for name in study.tasks for stage in found[name]]
        found["all"] = stages  # not just the report, which a fresh clone already has
        return found

    def _data(self) -> Iterator[Stage]:
        study = self.study
        for name in study.datasets:
            entry = CATALOG / name
            action = "data.fetch:fetch_dataset"
            yield Stage(
                f"fetch@{name}", self.raw / name, action, {"entry_folder": entry}, (), (entry,)
            )
        for name, path in study.files.items():
            action, keys = "data.fetch:copy_files", (f"files.{name}",)
            yield Stage(f"copy@{name}", self.raw / name, action, {"path": path}, keys, (path,))
        for name, corpus in study.corpora.items():
            raw = [self.raw / text.source for text in corpus.text]
            yield Stage(
                f"tokenize@{name}",
                self.prepared / "corpora" / name,
                "data.tokenize_corpus:tokenize_corpus",
                {"raw": raw, "settings": corpus},
                keys=(f"corpora.{name}",),
                inputs=tuple(dict.fromkeys(raw)),
                after=tuple(self.raw / s for s in study.sources if self.raw / s not in raw),
            )
        for name, task in study.tasks.items():
            yield Stage(
                f"prepare@{name}",
                self.prepared / "tasks" / name,
                "data.prepare:prepare_task",
                {"raw": self.raw / task.data.source, "kind": task.kind, "settings": task.data},
                keys=(f"tasks.{name}.kind", f"tasks.{name}.data"),
                inputs=(self.raw / task.data.source,),
            )

    def _embeddings(self) -> Iterator[Stage]:
        study, folder = self.study, self.results / "embeddings"
        yield Stage("skip_pretraining", folder / "random", "embeddings.ready:describe_random")
        for kind, module in (("word2vec", "word2vec"), ("bilm", "pretrain")):
            for name, settings in getattr(study, kind).items():
                corpus = self.prepared / "corpora" / settings.corpus
                arguments = {"name": name, "corpus_folder": corpus, "settings": settings}
                yield Stage(
                    f"train_{kind}@{name}",
                    folder / name,
                    f"embeddings.{module}:train_{kind}",
                    arguments | {"compute": study.compute},
                    keys=(f"{kind}.{name}", "compute"),
                    inputs=(corpus,),
                    tags={"task": "pretrain", "system": name, "seed": str(settings.seed)},
                )
        for name, ready in study.pretrained.items():
            yield Stage(
                f"reuse@{name}",
                folder / name,
                "embeddings.reuse:reuse_embedding",
                {"settings": ready},
                keys=(f"pretrained.{name}",),
                inputs=(ready.path,),
            )
        for name, more in study.continued.items():
            read = {"data_folder": self.prepared / "tasks" / more.task}
            read["bilm_folder"] = folder / more.bilm
            yield Stage(
                f"continue_bilm@{name}",
                folder / name,
                "embeddings.continued:continue_bilm",
                {"name": name, **read, "settings": more, "compute": study.compute},
                keys=(f"continued.{name}", "compute"),
                inputs=tuple(read.values()),
                tags={"task": "pretrain", "system": name, "seed": str(more.seed)},
            )
        for name, stack in study.stacks.items():
            parts = [folder / part for part in stack.of]
            action, keys = "embeddings.ready:stack_embeddings", (f"stacks.{name}",)
            yield Stage(f"stack@{name}", folder / name, action, {"folders": parts}, keys, (*parts,))

    def _tasks(self) -> Iterator[Stage]:
        study = self.study
        for task, settings in study.tasks.items():
            data = self.prepared / "tasks" / task
            yield Stage(
                f"score_baseline@{task}",
                self.results / "baselines" / task,
                "tasks.baselines:score_baseline",
                {"task": task, "data_folder": data, "metric": settings.metric},
                keys=(f"tasks.{task}",),
                inputs=(data,),
            )
        for name, averaged in study.averaged.items():
            task = averaged.task
            read = {"data_folder": self.prepared / "tasks" / task}
            read["embedding_folder"] = self.results / "embeddings" / averaged.embedding
            yield Stage(
                f"score_averaged@{name}",
                self.results / "averaged" / name,
                "tasks.averaged:score_averaged",
                {
                    "task": task,
                    **read,
                    "metric": study.tasks[task].metric,
                    "compute": study.compute,
                },
                keys=(f"averaged.{name}", f"tasks.{task}", "compute"),
                inputs=tuple(read.values()),
            )
        for task in study.grid.tasks:
            for embedding in study.grid.embeddings:
                for seed in study.grid.seeds:
                    yield self._finetune(task, embedding, embedding, seed)
        for name, variant in study.variants.items():
            run = self._finetune(
                variant.task, variant.embedding, variant.system or name, variant.seed
            )
            yield replace(
                run,
                name=f"finetune_variant@{name}",
                output=self.results / "variants" / name,
                arguments=run.arguments | {"settings": study.varied(variant)},
                keys=(*run.keys, f"variants.{name}"),
            )

    def _finetune(self, task: str, embedding: str, system: str, seed: int) -> Stage:
        data, pretrained = self.prepared / "tasks" / task, self.results / "embeddings" / embedding
        return Stage(
            f"finetune@{task}-{embedding}-{seed}",
            self.results / "tasks" / task / embedding / f"seed{seed}",
            "tasks.finetune:finetune",
            {
                "task": task,
                "system": system,
                "seed": seed,
                "data_folder": data,
                "embedding_folder": pretrained,
                "settings": self.study.tasks[task],
                "compute": self.study.compute,
            },
            keys=(f"tasks.{task}", "compute"),
            inputs=(data, pretrained),
            tags={"task": task, "system": system, "seed": str(seed)},
        )

    def _register(self, stages: list[Stage]) -> Stage:
        folders = [stage.output for stage in stages if stage.output.is_relative_to(self.results)]
        metrics = {name: task.metric for name, task in self.study.tasks.items()}
        arguments = {"study": self.study.name, "folders": folders, "metrics": metrics}
        action = "pipeline.register:register_models"
        return Stage("register", self.best, action, arguments, (WHOLE_FILE,), tuple(folders))

    def _report(self, stages: list[Stage]) -> Stage:
        read = [stage for stage in stages if stage.output.is_relative_to(self.results)]
        return Stage(
            "report",
            self.report,
            "reporting.report:write_report",
            {
                "study": self.study.name,
                "folders": [stage.output for stage in read],
                "metrics": {name: task.metric for name, task in self.study.tasks.items()}
                | dict.fromkeys([*self.study.probes.labels, *self.study.probes.senses], "accuracy"),
                "records": [self.record(stage) for stage in stages if stage.tags],
                "settings": self.study.report,
            },
            keys=(WHOLE_FILE,),
            inputs=tuple(stage.output for stage in read),
            unversioned=("report.html",),
        )
