"""Settings of the training loop, and of the machine it runs on."""

from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from unrolled.settings.base import FloatOrAuto, IntOrAuto, Settings, Share

Cell = Literal["lstm", "gru", "elman_sigmoid", "elman_tanh", "elman_relu", "irnn", "gated_feedback"]


class Compute(Settings):
    incidental = ("device", "threads", "checkpoint_seconds", "cache_gigabytes", "tracking")

    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` takes a CUDA GPU if there is one."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` trains in mixed precision where the hardware has bfloat16. Scoring is in float32."""
    threads: PositiveInt = 1
    """For each torch job. Two one-thread jobs get more done than one two-thread job."""
    checkpoint_seconds: NonNegativeFloat = 60
    """The most work that a kill can cost."""
    cache_gigabytes: NonNegativeFloat = 20
    """The bound on frozen layers in `results/.cache`. Those read longest ago go first."""
    tracking: Literal["live", "afterwards"] = "afterwards"
    """`afterwards` leaves the MLflow runs of tasks to `register`, which spares each job seconds."""


class Training(Settings):
    epochs: PositiveFloat = 10
    """May be a fraction."""
    batch_tokens: PositiveInt = 512
    """Tokens in a batch, padding included."""
    optimizer: Literal["adamw", "muon", "sgd"] = "adamw"
    """`muon` orthogonalises the recurrent matrices' updates, and is AdamW for all else."""
    learning_rate: PositiveFloat = 0.005
    """The peak rate. Plain `sgd` needs one that is hundreds of times larger."""
    betas: tuple[Share, Share] = (0.9, 0.98)
    """How slowly Adam forgets the gradient and its square."""
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    """How the rate falls to zero after the warm-up."""
    warmup: Share = 0.05
    """The share of training over which the rate rises."""
    weight_decay: NonNegativeFloat = 0.01
    """Decoupled, on weight matrices. Biases and sparse tables have none, nor `sgd` unless set."""
    clip: PositiveFloat | None = 1.0
    """The largest global norm of the gradient."""
    average: Share = 0.0
    """Over this last share of training, the running mean of the weights is what is scored."""
    evaluations_per_epoch: PositiveFloat = 1
    """How often dev is scored: 0.5 is every second epoch. The best weights on dev are kept."""
    patience: PositiveInt | None = None
    """Stop after this many evaluations without a better dev score."""

    @model_validator(mode="before")
    @classmethod
    def _no_decay_for_sgd(cls, value: Any) -> Any:
        """The decay is multiplied by the rate, and the default is meant for Adam's small ones."""
        plain = isinstance(value, dict) and value.get("optimizer") == "sgd"
        return {"weight_decay": 0} | value if plain else value

    @model_validator(mode="after")
    def _decay_leaves_something(self) -> Self:
        if self.optimizer == "sgd" and self.learning_rate * self.weight_decay > 0.05:
            raise ValueError("`learning_rate` times `weight_decay` wipes the weights. Lower one.")
        return self


class TaskTraining(Training):
    epochs: FloatOrAuto = 10
    """May be a fraction. `auto` follows the number of words to learn from."""
    batch_tokens: IntOrAuto = 512
    """Tokens in a batch, padding included. `auto` likewise."""


class Pretraining(Training):
    processes: PositiveInt = 1
    """Processes that share each batch, under `torchrun`. Each takes a GPU if there are any."""
    accumulate: PositiveInt = 1
    """Each process takes its share in this many parts, which needs less memory."""
