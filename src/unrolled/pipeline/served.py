"""A task's model as MLflow serves it. MLflow keeps a copy of this file with each logged model."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from unrolled import TaskModel


class Served(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.model = TaskModel(context.artifacts["model"])

    # MLflow would take an annotation of `model_input` for the signature.
    def predict(self, context, model_input, params=None) -> Any:  # type: ignore[no-untyped-def]
        return self.model.predict(model_input.to_dict("records"))


set_model(Served())
