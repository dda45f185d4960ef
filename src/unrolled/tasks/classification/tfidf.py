"""Logistic regression on TF-IDF: a baseline that can be a task's best model, so it is saved."""

import math
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from unrolled.data.dataset import OUT_OF_SCOPE, SILVER, SPLITS
from unrolled.data.examples import Classified, Example, Labelled
from unrolled.data.privacy import FEWEST_TEXTS, MARK, Census, texts_of
from unrolled.runtime.decoders import AnyDecoded, Decoded, Floats
from unrolled.runtime.predictor import Calibration
from unrolled.runtime.terms import PARTS, Weighting, likeness
from unrolled.scoring.results import RunDetails
from unrolled.settings.tasks import Calibrated
from unrolled.storage import read_json, write_json
from unrolled.tasks.calibration import Predicted, fit_calibration, reliability
from unrolled.tasks.classification import linear
from unrolled.tasks.classification.linear import Features
from unrolled.tasks.scope import Likenesses
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.transfer.screening import Evidence, Screened

SYSTEM = "tfidf"
# Rare words have no feature of their own. Short runs of letters, weighed above words, stand in.
_SCALES = {"letters": 1.0, "terms": 0.5}
_CHECKED, _SILVER = 2, 0.2  # the weight of such an example, where there are both
_LONGEST = {"letters": 4, "terms": math.inf}  # in characters


class Tfidf:
    def __init__(self, data: TaskData, settings: Calibrated) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import FeatureUnion

        texts = {split: data.examples(split) for split in SPLITS}
        checked, silver = len(texts["train"]), len(data.unchecked(SILVER))
        self.settings, texts["train"] = settings, data.learned()
        self.weights = np.ones(len(texts["train"]))
        if checked and silver:
            self.weights[:-silver], self.weights[-silver:] = _CHECKED, _SILVER
        most = self._most_features(texts["train"])
        self.parts = {
            part: TfidfVectorizer(
                analyzer=split, sublinear_tf=True, vocabulary=_stored(texts["train"], part, most)
            )
            for part, split in PARTS.items()
        }
        both = FeatureUnion(list(self.parts.items()), transformer_weights=_SCALES)
        both.fit(texts["train"])
        self.parts = dict(both.transformer_list)
        x = {split: both.transform(own) for split, own in texts.items() if own}
        self._fit(x, texts)
        scored = (split for split in x if split != "train")
        self.predicted = {s: Predicted(texts[s], self._decoded(x[s])) for s in scored}
        self.predictions = {
            split: [decoded.prediction for decoded in predicted.decoded]
            for split, predicted in self.predicted.items()
        }
        self.calibration, self.details = Calibration(), RunDetails()
        if settings.calibrate and texts["dev"]:
            self.calibration = fit_calibration(self.predicted["dev"].judged(settings.kind))
            if texts["test"]:
                judged = self.predicted["test"].judged(settings.kind)
                self.details = reliability(judged, self.calibration)
        outside = data.unchecked(OUT_OF_SCOPE)
        unlike = self._likeness(outside, both.transform(outside)) if outside else np.zeros(0)
        self.held = {s: Likenesses(self._likeness(texts[s], x[s]), unlike) for s in self.predicted}
        self.least_likeness = self.held["dev"].threshold() if texts["dev"] else None
        if texts["dev"] and texts["test"]:
            self.details["scope"] = self.held["dev"].shares(self.held["test"])

    def _likeness(self, texts: list[Classified], x: Features) -> Floats:
        names = self._names()
        known = Weighting(names, [1.0] * sum(map(len, names.values())))(texts).known
        return likeness(self._probabilities(x), known)

    def _names(self) -> dict[str, list[str]]:
        return {key: part.get_feature_names_out().tolist() for key, part in self.parts.items()}

    def _probabilities(self, x: Features) -> Floats:
        return self.model.predict_proba(x)

    def _most_features(self, train: list[Classified]) -> int | None:
        return linear.most_features(train)

    def _fit(self, x: dict[str, Features], texts: dict[str, list[Classified]]) -> None:
        from sklearn.linear_model import LogisticRegression

        if linear.has_many(texts["train"]):
            tried: list[linear.Linear] = [linear.EachClass(30)]
        else:
            tried = [LogisticRegression(C=c, max_iter=1000) for c in (10, 100, 1)]
        given = texts["train"], texts["dev"], self.settings.metric
        self.model = linear.best_on_dev(tried, x, *given, sample_weight=self.weights)

    def _learned(self) -> tuple[list[str], dict[str, Floats]]:
        """The labels, and the weights by name."""
        weight, bias = self.model.coef_, self.model.intercept_
        if len(bias) == 1:  # of two classes, the first scores 0
            weight, bias = np.vstack([0 * weight, weight]), np.append(0, bias)
        return self.model.classes_.tolist(), {"weight": weight.T, "bias": bias}

    def _decoded(self, x: Features) -> list[AnyDecoded]:
        confidences = self.model.predict_proba(x).max(1, keepdims=True).tolist()
        return list(map(Decoded, self.model.predict(x).tolist(), confidences))

    def save(self, folder: Path) -> None:
        about = {"kind": self.settings.kind, "tfidf": True, "settings": self.settings.saved()}
        about |= {MARK: FEWEST_TEXTS, "calibration": self.calibration._asdict()}
        write_json(folder / "model.json", about | {"least_likeness": self.least_likeness})
        labels, arrays = self._learned()
        write_json(folder / "labels.json", {"labels": labels})
        write_json(folder / "vocabulary.json", names := self._names())
        scales = [_SCALES[part] for part, own in names.items() for _ in own]
        arrays["weight"] = arrays["weight"] * np.array(scales, np.float32)[:, None]
        arrays["idf"] = np.concatenate([part.idf_ for part in self.parts.values()])
        floats = {name: np.ascontiguousarray(own, np.float32) for name, own in arrays.items()}
        save_file(floats, folder / "weights.safetensors")


def _stored(train: Sequence[Example], part: str, most: int | None) -> list[str]:
    """The commonest features that may be stored. With none, one that no text has."""
    census = _counted(train, part)
    held = (name for name in census.counts if census.holds(name) and len(name) <= _LONGEST[part])
    ranked = sorted(held, key=lambda name: (-census.counts[name], name))
    return sorted(ranked[:most]) or [""]


def _counted(examples: Sequence[Example], part: str) -> Census:
    census = Census()
    for words in texts_of(examples):
        census.add(words, lambda own: PARTS[part](Labelled(list(own))))
    return census


def screen_tfidf(folder: Path, evidence: Evidence) -> Screened:
    """Drop what may not be stored from a copy of an older model."""
    old, new, kept = read_json(folder / "vocabulary.json"), {}, list[bool]()
    for part, split in PARTS.items():
        census = _counted(evidence.labelled, part)
        public = {name for word in evidence.public for name in split(Labelled([word]))}
        own = [census.holds(name) or name in public for name in old[part]]
        new[part], kept = list(compress(old[part], own)), kept + own
    write_json(folder / "vocabulary.json", new)
    weights = load_file(folder / "weights.safetensors")
    weights |= {name: weights[name][np.array(kept, bool)] for name in ("weight", "idf")}
    if not any(kept):  # a batch is padded with the first row
        weights["weight"] = np.zeros((1, len(weights["bias"])), np.float32)
    save_file(weights, folder / "weights.safetensors")
    return Screened(len(kept), kept.count(False), evidence.has_project)
