"""Auto-heal. The server classifies errors and keeps the remedies' records, and the remedies run here."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ._connection import Connection
from ._errors import BankError
from ._flow import Flow
from ._remedies import Apply, BackOff, Healing, Instead, Manual, Remedy, Trouble
from ._run import log
from ._types import ErrorClass

PATIENCE = 2.0
"""A call is never held up for longer than this by each question to the bank."""
MOST_ATTEMPTS = 100
MOST_CAUSES = 3
LONGEST_MESSAGE = 4000
PLAIN_CLASSES: dict[object, ErrorClass] = {
    401: "auth",
    403: "permission",
    429: "rate_limit",
    502: "network",
    503: "network",
    504: "timeout",
    TimeoutError: "timeout",
    ConnectionError: "network",
    PermissionError: "permission",
}
"""What a status or a built-in exception says by itself, for when the server is away or cannot tell."""


@dataclass(frozen=True)
class Plan:
    connection: Connection
    project: str | None
    remedies: Sequence[Remedy]
    safe_to_repeat: bool | Callable[[Trouble], bool]
    attempts: int
    tool: str | None
    on_failure: Callable[[Healing], object] | None

    def __post_init__(self) -> None:
        if not 1 <= self.attempts <= MOST_ATTEMPTS:
            raise BankError(
                "invalid_input", f"attempts is {self.attempts}, but must be from 1 to {MOST_ATTEMPTS}."
            )
        if not all(isinstance(one, Apply | BackOff | Instead | Manual) for one in self.remedies):
            raise BankError("invalid_input", "Each remedy is an Apply, a BackOff, an Instead or a Manual.")
        if len({remedy.name for remedy in self.remedies}) < len(self.remedies):
            raise BankError("invalid_input", "Two remedies have one name. Each is ranked by its own record.")

    def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Flow[Any]:
        try:
            return (yield partial(function, *args, **kwargs))
        except Exception as error:
            first = error
        tool = self.tool or getattr(function, "__name__", "anonymous")
        recovery = Recovery(self, str(tool), lambda other=function: other(*args, **kwargs))
        return (yield from recovery.run(first))


def describe(error: BaseException, causes: int = MOST_CAUSES) -> str:
    told = f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE]
    return (
        f"{told} caused by: {describe(error.__cause__, causes - 1)}" if error.__cause__ and causes else told
    )


def status_of(error: Exception) -> int | None:
    """Wherever httpx, requests, aiohttp, urllib and the models' SDKs keep it."""
    holders = (error, getattr(error, "response", None))
    found = (getattr(holder, name, None) for holder in holders for name in ("status_code", "status"))
    return next((status for status in found if isinstance(status, int) and 400 <= status < 600), None)


class Recovery:
    """One call, from its first failure to its end."""

    healing: Healing
    result: Any

    def __init__(self, plan: Plan, tool: str, invoke: Callable[..., Any]) -> None:
        self.plan = plan
        self.tool = tool
        self.invoke = invoke
        self.steps: list[dict[str, object]] = []
        self.spent: set[str] = set()
        self.standing: dict[str, dict[str, Any]] = {}
        self.reachable = True

    def run(self, error: Exception) -> Flow[Any]:
        started = time.time() * 1000
        healing = self.healing = Healing(self.tool, (yield from self.diagnose(error, 1)))
        # Arguments are left out: nothing tells a redactor that the second of sign_in(user, word) is a secret.
        self.steps.append({"error": healing.trouble.message})
        while not healing.healed and (remedy := self.next()):
            yield from self.use(remedy)
        yield from self.ask("/v1/healings", steps=self.steps, startedAt=started, healed=healing.healed)
        if not healing.healed:
            manual = (one for one in self.plan.remedies if isinstance(one, Manual))
            healing.manual = [one.text for one in manual if one.is_for(healing.trouble)]
        if self.plan.on_failure:
            yield partial(self.plan.on_failure, healing)
        if not healing.healed:
            raise healing.trouble.error
        return self.result

    def ask(self, path: str, **fields: object) -> Flow[Any]:
        if not self.reachable:
            return {}
        fields |= {"tool": self.tool, "project": self.plan.project}
        try:
            return (yield from self.plan.connection.ask("POST", path, fields, within=PATIENCE))
        except BankError as fault:
            log.warning("%s is healed without the bank: %s", self.tool, fault)
            self.reachable = False
            return {}

    def diagnose(self, error: Exception, attempt: int) -> Flow[Trouble]:
        message, status = describe(error), status_of(error)
        names = [remedy.name for remedy in self.plan.remedies]
        told = yield from self.ask("/v1/diagnose", error=message, status=status, remedies=names)
        self.standing = {one["name"]: one for one in told.get("remedies", [])}
        plain = (PLAIN_CLASSES[sign] for sign in (status, *type(error).__mro__) if sign in PLAIN_CLASSES)
        error_class = told.get("class", "other")
        return Trouble(
            error, message, next(plain, "other") if error_class == "other" else error_class, attempt
        )

    def next(self) -> Remedy | None:
        """The best record first, among the least used in this call. A workaround comes last."""
        trouble, safe = self.healing.trouble, self.plan.safe_to_repeat
        if (safe(trouble) if callable(safe) else safe) is not True:
            return None
        usable = [
            remedy
            for remedy in self.plan.remedies
            if not isinstance(remedy, Manual) and remedy.name not in self.spent and remedy.is_for(trouble)
            if isinstance(remedy, Instead) or trouble.attempt < self.plan.attempts
        ]
        dropped = {one.name for one in usable if self.standing.get(one.name, {}).get("dropped")}
        self.healing.dropped |= dropped

        def rank(remedy: Remedy) -> tuple[bool, int, float]:
            uses = sum(name == remedy.name for name, _ in self.healing.tried)
            return isinstance(remedy, Instead), uses, -self.standing.get(remedy.name, {}).get("chance", 0.5)

        return min((one for one in usable if one.name not in dropped), key=rank, default=None)

    def use(self, remedy: Remedy) -> Flow[None]:
        seconds = remedy.seconds(self.healing.trouble) if isinstance(remedy, BackOff) else None
        if seconds is None:
            self.spent.add(remedy.name)
        try:
            if isinstance(remedy, Instead):
                self.result = yield partial(self.invoke, remedy.instead)
                self.healing.healed = True
                return self.note(remedy, worked=True)
            if isinstance(remedy, Apply):
                yield remedy.apply
            elif seconds is None:
                return None
            else:
                yield partial(self.plan.connection.sleep, seconds)
        except Exception as error:
            return self.note(remedy, worked=False, error=error)
        return (yield from self.repeat(remedy))

    def repeat(self, remedy: Remedy) -> Flow[None]:
        before = self.healing.trouble
        try:
            self.result = yield self.invoke
        except Exception as error:
            after = yield from self.diagnose(error, before.attempt + 1)
            # Signing in has done its part when the next attempt gets as far as a rate limit.
            self.note(remedy, worked=after.error_class != before.error_class)
            self.steps.append({"error": after.message})
            self.healing.trouble = after
        else:
            self.note(remedy, worked=True)
            self.steps.append({})
            self.healing.healed = True

    def note(self, remedy: Remedy, *, worked: bool, error: Exception | None = None) -> None:
        self.healing.tried.append((remedy.name, worked))
        use = {"name": remedy.name, "against": self.healing.trouble.error_class, "worked": worked}
        self.steps.append({"remedy": use, **({"error": describe(error)} if error else {})})
