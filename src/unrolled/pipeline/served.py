"""A task's model as MLflow serves it. MLflow keeps a copy of this file with each logged model."""

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext
from pandas import DataFrame

from unrolled import TaskModel


class Served(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.model = TaskModel(context.artifacts["model"])

    def predict(
        self, context: PythonModelContext, model_input: DataFrame, params: object = None
    ) -> object:
        return self.model.predict(model_input.to_dict("records"))


set_model(Served())
