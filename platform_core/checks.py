"""Data checks. Each groups many rules, because every check costs one Dagster event per partition."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from msgspec import Struct

MAX_LISTED_PROBLEMS = 5
MAX_PROBLEM_LENGTH = 500  # in the ledger; the commit record and the quarantine hold the full text


class CheckResult(Struct, frozen=True):
    name: str
    blocking: bool
    rules: dict[str, str | None]  # the failure message by rule name, or None if the rule passed

    @property
    def passed(self) -> bool:
        return not any(self.rules.values())

    @property
    def problem(self) -> str:
        return "; ".join(filter(None, self.rules.values()))


@dataclass(frozen=True)
class Check:
    name: str
    asset: str
    description: str
    blocking: bool = True

    def result(self, rules: Mapping[str, Iterable[str]]) -> CheckResult:
        """Build the result from `rules`, which maps each rule name to its problems (none if it passed)."""
        return CheckResult(
            self.name,
            self.blocking,
            {rule: _summarize_problems(problems) for rule, problems in rules.items()},
        )


def summarize_check_failures(results: Iterable[CheckResult]) -> dict[str, str]:
    """Return the problem of each failed check, warnings included, by check name."""
    return {result.name: result.problem[:MAX_PROBLEM_LENGTH] for result in results if not result.passed}


def _summarize_problems(problems: Iterable[str]) -> str | None:
    messages = list(problems)
    overflow = [f"{len(messages) - MAX_LISTED_PROBLEMS} more"] if len(messages) > MAX_LISTED_PROBLEMS else []
    return "; ".join(messages[:MAX_LISTED_PROBLEMS] + overflow) or None
