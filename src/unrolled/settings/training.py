"""Settings of the training loop, and of the machine it runs on."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from unrolled.settings.base import FloatOrAuto, IntOrAuto, Settings, Share

Cell = Literal["lstm", "gru", "elman_sigmoid", "elman_tanh", "elman_relu", "irnn", "gated_feedback"]


class Compute(Settings):
    incidental = ("device", "threads", "checkpoint_seconds", "cache_gigabytes", "tracking")

    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where networks run. `auto` takes a CUDA GPU if there is one."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """In training, `auto` takes bfloat16 where the hardware has it. Scoring is in float32."""
    threads: PositiveInt = 1
    """Threads for each torch job. Two one-thread jobs get more done than one two-thread job."""
    checkpoint_seconds: NonNegativeFloat = 60
    """The time between checkpoints, which is the most work that stopping a run can lose."""
    cache_gigabytes: NonNegativeFloat = 20
    """The size limit of the cache of frozen layers. See docs/formats.md#the-cache."""
    tracking: Literal["live", "afterwards"] = "afterwards"
    """When tasks are logged to MLflow: while they train, or at the end, which is seconds faster."""


class Training(Settings):
    epochs: PositiveFloat = 10
    """Passes over the data, or a fraction."""
    batch_tokens: PositiveInt = 512
    """Tokens in a batch, padding included."""
    optimizer: Literal["adamw", "muon", "sgd"] = "adamw"
    """The update rule. `muon` is Muon for the recurrent matrices, and AdamW for the rest."""
    learning_rate: PositiveFloat = 0.005
    """The peak learning rate. Plain `sgd` needs one that is hundreds of times larger."""
    betas: tuple[Share, Share] = (0.9, 0.98)
    """Adam's decay rates for its running means of the gradient and of its square."""
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    """How the learning rate falls to zero after the warm-up. With `constant` it does not fall."""
    warmup: Share = 0.05
    """The share of training over which the learning rate rises to its peak."""
    weight_decay: NonNegativeFloat = 0.01
    """Decoupled weight decay, but not on biases or sparse tables. With `sgd` the default is 0."""
    clip: PositiveFloat | None = 1.0
    """The gradient is scaled down to this global norm if it is larger. `null` turns that off."""
    average: Share = 0.0
    """Over this last share of training, score the running mean of the weights. 0 turns that off."""
    evaluations_per_epoch: PositiveFloat = 1
    """How often dev is scored: 0.5 is every second epoch. The best weights on dev are kept."""
    patience: PositiveInt | None = None
    """Stop after this many evaluations without a better dev score."""

    @model_validator(mode="before")
    @classmethod
    def _no_decay_for_sgd(cls, value: object) -> object:
        """The decay is multiplied by the rate, and the default is meant for Adam's small ones."""
        if isinstance(value, dict) and value.get("optimizer") == "sgd":
            return {"weight_decay": 0} | value
        return value

    @model_validator(mode="after")
    def _decay_leaves_something(self) -> Self:
        if self.optimizer == "sgd" and self.learning_rate * self.weight_decay > 0.05:
            raise ValueError("`learning_rate` times `weight_decay` wipes the weights. Lower one.")
        return self


class TaskTraining(Training):
    epochs: FloatOrAuto = 10
    """Passes over the data, or a fraction. `auto` follows the number of words to learn from."""
    batch_tokens: IntOrAuto = 512
    """Tokens in a batch, padding included. `auto` follows the number of words to learn from."""


class Pretraining(Training):
    processes: PositiveInt = 1
    """Processes that share each batch, under `torchrun`. Each takes a GPU if there are any."""
    accumulate: PositiveInt = 1
    """Each process takes its share of a batch in this many parts, which needs less memory."""
