"""Logistic regression on TF-IDF: a baseline that can be a task's best model, so it is saved."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from unrolled.data.dataset import SPLITS
from unrolled.data.task_data import TaskData
from unrolled.runtime.answers import Found
from unrolled.runtime.terms import PARTS
from unrolled.scoring.confidence import Calibration
from unrolled.storage import write_json
from unrolled.tasks.calibrating import fit_calibration, reliability
from unrolled.tasks.classification.bag_of_words import best_on_dev
from unrolled.tasks.classification.many_classes import EachClass, has_many, most_features

SYSTEM = "tfidf"


class Tfidf:
    def __init__(self, data: TaskData, settings: Any) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import FeatureUnion

        texts = {split: data.examples(split) for split in SPLITS}
        self.settings = settings
        most = most_features(texts["train"]) if settings.kind == "classification" else None
        self.parts = {
            k: TfidfVectorizer(analyzer=f, sublinear_tf=True, max_features=most)
            for k, f in PARTS.items()
        }
        both = FeatureUnion(list(self.parts.items())).fit(texts["train"])
        self.parts = dict(both.transformer_list)
        x = {split: both.transform(own) for split, own in texts.items()}
        self.model = self._fit(x, texts)
        found = {split: self._confident(x[split]) for split in ("dev", "test")}
        self.predictions = {split: [label for label, _ in own] for split, own in found.items()}
        self.calibration, self.details = Calibration(), {}
        if settings.calibrate:
            self.calibration = fit_calibration(settings.kind, texts["dev"], found["dev"])
            self.details = reliability(
                settings.kind, texts["test"], found["test"], self.calibration
            )

    def _fit(self, x: dict[str, Any], texts: dict[str, list[Any]]) -> Any:
        from sklearn.linear_model import LogisticRegression

        if has_many(texts["train"]):
            return EachClass(30).fit(x["train"], [text.label for text in texts["train"]])
        tried = (LogisticRegression(C=c, max_iter=1000) for c in (10, 100, 1))
        return best_on_dev(tried, x, texts["train"], texts["dev"], self.settings.metric)

    def _learned(self) -> tuple[list[str], dict[str, Any]]:
        """The labels, and the weights by name."""
        weight, bias = self.model.coef_, self.model.intercept_
        if len(bias) == 1:  # of two classes, the first scores 0
            weight, bias = np.vstack([0 * weight, weight]), np.append(0, bias)
        return self.model.classes_.tolist(), {"weight": weight.T, "bias": bias}

    def _confident(self, x: Any) -> Found:
        chances = self.model.predict_proba(x).max(1).tolist()
        return list(zip(self.model.predict(x).tolist(), chances, strict=True))

    def save(self, folder: Path) -> None:
        about = {"kind": self.settings.kind, "tfidf": True, "settings": self.settings.saved()}
        write_json(folder / "model.json", about | {"calibration": self.calibration._asdict()})
        labels, arrays = self._learned()
        write_json(folder / "labels.json", {"labels": labels})
        names = {key: part.get_feature_names_out().tolist() for key, part in self.parts.items()}
        write_json(folder / "vocabulary.json", names)
        arrays["idf"] = np.concatenate([part.idf_ for part in self.parts.values()])
        floats = {name: np.ascontiguousarray(own, np.float32) for name, own in arrays.items()}
        save_file(floats, folder / "weights.safetensors")
