"""One sentence that says whether a table's gain is real."""

from unrolled.reporting.summary import Table
from unrolled.scoring.bootstrap import Gain


def interval(gain: Gain) -> str:
    return f"{gain.value:+.1f} [{gain.low:+.1f}, {gain.high:+.1f}]"


def outcome(gain: Gain, lower_is_better: bool = False) -> str:
    if gain.low <= 0 <= gain.high:
        return "could be chance"
    return "is a real gain" if (gain.low > 0) != lower_is_better else "is a real loss"


def compared(gain: Gain, over: str, lower_is_better: bool = False) -> str:
    return f"{interval(gain)} against {over}, which {outcome(gain, lower_is_better)}"


def verdict(table: Table, among: list[str] | None = None, over: str | None = None) -> str:
    """On the best of the systems. Empty if there is nothing to compare."""
    baseline = over or table.baseline
    others = [system for system in among or table.trained if system != baseline]
    if baseline is None or not others:
        return ""
    best = table.best(others)
    # Besides the baseline, the best has to beat vectors that know no context: a probe's are layer0.
    static = [s for s in others if s == "layer0" or table.pretrained.get(s) is False]
    rivals = dict.fromkeys([baseline, *({table.best(static)} - {best} if static else ())])
    found = [compared(gain, rival) for rival in rivals if (gain := table.interval(best, rival))]
    if not found:
        return ""
    single = any(
        len(table.values[s][table.lead]) == 1 for s in (best, *rivals) if s in table.details
    )
    caveat = "; with one run, the noise of training is not counted" * single
    return f"In test {table.metric}, {best} is {', and '.join(found)}{caveat}."
