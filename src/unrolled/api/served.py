"""An export as MLflow serves it. Every export's ``MLmodel`` names this module, so it stays here."""

from typing import Any

from unrolled.api.tasks import TaskModel


class ServedExport:
    def __init__(self, path: str) -> None:
        self.model = TaskModel(path)

    def predict(self, model_input: Any, params: Any = None) -> Any:
        return self.model.predict(model_input.to_dict("records"))


_load_pyfunc = ServedExport
