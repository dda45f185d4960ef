"""One sentence that says whether a table's gain is real."""

from unrolled.reporting.summary import Table, named
from unrolled.scoring.bootstrap import GAIN, LOSS, TOO_FEW, UNSURE, Estimate

OUTCOMES = {
    GAIN: "is a real gain",
    UNSURE: "could be chance",
    LOSS: "is a real loss",
    TOO_FEW: "rests on too few runs to tell",
}


def interval(gain: Estimate) -> str:
    """With too few runs there is none, since it would leave out the noise of training."""
    ends = TOO_FEW if gain.outcome == TOO_FEW else f"{gain.low:+.1f}, {gain.high:+.1f}"
    return f"{gain.value:+.1f} [{ends}]"


def compared(gain: Estimate, over: str, lower_is_better: bool = False) -> str:
    shown = gain._replace(value=-gain.value) if lower_is_better else gain
    figure = f"{shown.value:+.1f}" if gain.outcome == TOO_FEW else interval(shown)
    return f"{figure} against {named(over)}, which {OUTCOMES[gain.outcome]}"


def verdict(table: Table, among: list[str] | None = None, over: str | None = None) -> str:
    """On the best of the systems. Empty if there is nothing to compare."""
    baseline = over or table.baseline
    others = [system for system in among or table.own if system != baseline]
    if baseline is None or not others:
        return ""
    best, rivals = table.best(others), [baseline]
    # Besides the baseline, the best has to beat vectors that know no context: a probe's are layer0.
    if static := [s for s in others if s == "layer0" or table.pretrained.get(s) is False]:
        rivals.append(table.best(static))
    if not among:
        networks = [system for system in others if system in table.details]
        rivals += [table.best(networks)] if networks else []
        rivals += filter(None, [table.simple, *table.outside])
    gains = {rival: table.interval(best, rival) for rival in rivals if rival != best}
    found = [compared(gain, rival) for rival, gain in gains.items() if gain]
    listed = "; ".join([*found[:-1], "and " * (len(found) > 1) + found[-1]]) if found else ""
    return listed and f"In test {table.metric}, {subject(best)} is {listed}."


def subject(system: str) -> str:
    return "the network with no pretraining" if system == "random" else system
