"""The stages that train language models, and adapt, mix and sample them."""

from collections.abc import Iterator

from unrolled.declaration import Entry, Feature, Some, StageKind, name_and_settings
from unrolled.language.settings import Adapted, LanguageModelSettings, Mixture, Samples
from unrolled.settings.base import Name
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.study import Study

CORPORA = "data/prepared/{study}/corpora"
TRAINED = "results/{study}/language_models/trained"


class LanguageSections(Study):
    language_models: dict[Name, LanguageModelSettings] = {}
    """Language models that read from left to right. See docs/language-models.md."""
    adapted: dict[Name, Adapted] = {}
    """Language models that go on learning from dev or test while they score it."""
    mixtures: dict[Name, Mixture] = {}
    """Linear interpolations of language models, with weights fitted on dev."""
    samples: dict[Name, Samples] = {}
    """Text for a language model to generate, which the report shows."""

    def corpus_of(self, model: str) -> str:
        """For a language model or an adapted one."""
        trained = self.adapted[model].model if model in self.adapted else model
        return self.language_models[trained].corpus

    def mixed(self, name: str) -> dict[str, list[str]]:
        """A mixture's rows, each with its members."""
        mixture = self.mixtures[name]
        rows = [[model, *mixture.models] for model in mixture.each]
        return {"+".join(row): row for row in rows} or {name: mixture.models}


def _members(at: Entry[LanguageSections]) -> dict[str, list[str]]:
    return {
        row: [f"{'adapted' if name in at.study.adapted else 'trained'}/{name}" for name in members]
        for row, members in at.study.mixed(at.name).items()
    }


def _tags(at: Entry[LanguageSections], model: str) -> dict[str, str]:
    return at.tags("language_model", seed=getattr(at.study.language_models[model], "seed", 1))


def _references(study: LanguageSections) -> Iterator[Problem]:
    models = study.language_models
    for name, model in models.items():
        yield from check_name(("language_models", name, "corpus"), model.corpus, study.corpora)
    neural = [name for name, model in models.items() if model.kind != "kneser_ney"]
    for name, adapted in study.adapted.items():
        yield from check_name(("adapted", name, "model"), adapted.model, neural)
    for name, samples in study.samples.items():
        yield from check_name(("samples", name, "model"), samples.model, models)
    for name, mixture in study.mixtures.items():
        for key, members in mixture:
            for member in members:
                yield from check_name(("mixtures", name, key), member, [*models, *study.adapted])


def _bad_mixtures(study: LanguageSections) -> Iterator[Problem]:
    taken = set()
    for name in study.mixtures:
        for row, members in study.mixed(name).items():
            if len({study.corpus_of(member) for member in members}) > 1:
                yield ("mixtures", name), f"'{row}' spans corpora. Mix models of one corpus."
            if row in taken or len(set(members)) < len(members):
                yield ("mixtures", name), f"'{row}' or one of its models is repeated. Remove one."
            taken.add(row)


FEATURE = Feature(
    name="language",
    summary="Language models, and what is done with them.",
    sections=LanguageSections,
    references=_references,
    conflicts=_bad_mixtures,
    stages=[
        StageKind(
            name="train_language_model",
            summary="Train and score a Kneser-Ney or neural language model.",
            function="language.train:train_language_model",
            section="language_models",
            inputs={"corpus_folder": "data/prepared/{study}/corpora/{item.corpus}"},
            output="results/{study}/language_models/trained/{name}",
            arguments=name_and_settings,
            compute="training",
            tags=lambda at: _tags(at, at.name),
        ),
        StageKind(
            name="adapt",
            summary="Score a language model that goes on learning from what it has scored.",
            function="language.adapt:adapt",
            section="adapted",
            inputs={
                "corpus_folder": Some(CORPORA, lambda at: at.study.corpus_of(at.name)),
                "model_folder": "results/{study}/language_models/trained/{item.model}",
            },
            output="results/{study}/language_models/adapted/{name}",
            arguments=name_and_settings,
            compute="device",
            tags=lambda at: _tags(at, at.item.model),
        ),
        StageKind(
            name="mix",
            summary="Interpolate language models, with weights fitted on dev.",
            function="language.scores:mix",
            section="mixtures",
            inputs={"rows": Some("results/{study}/language_models", _members)},
            output="results/{study}/mixtures/{name}",
            arguments=lambda at: {},
            overrides=lambda at: at.item.each,  # the order of its rows, which a mapping hides
        ),
        StageKind(
            name="sample",
            summary="Generate text for the report.",
            function="language.interface:write_samples",
            section="samples",
            inputs={"model_folder": "results/{study}/language_models/trained/{item.model}"},
            output="results/{study}/samples/{name}",
        ),
    ],
)
