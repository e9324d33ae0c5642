"""A run that is recorded as it happens."""

import logging
from collections.abc import Mapping
from contextvars import ContextVar, Token
from typing import Any, Self

from ._connection import Connection, quote_segment
from ._errors import BankError
from ._flow import Flow, awaitable, blocking, drive, drive_async
from ._types import Failure, Guidance, Verdict

log = logging.getLogger("reasoningbank")


class BaseRun:
    id: str
    """Set when the `with` block is entered."""

    def __init__(self, connection: Connection, start_fields: Mapping[str, object]) -> None:
        self._connection = connection
        self._start_fields = start_fields
        self._context_token: Token[BaseRun | None] | None = None
        self.verdict: Verdict | None = None
        """Set when the run is finished."""

    def _post(self, action: str, **fields: object) -> Flow[Any]:
        if not hasattr(self, "id"):
            raise BankError("invalid_input", "The run has not begun. Write `with bank.run(task) as run:`.")
        return self._connection.request("POST", f"/v1/runs/{quote_segment(self.id)}/{action}", fields)

    def _recall(
        self,
        *,
        error: str | None = None,
        tool: str | None = None,
        command: object = None,
        budget: int | None = None,
    ) -> Flow[Guidance]:
        """Guidance for the run's task, or for an error in it. What it was shown once is not shown again.

        In a session, guidance for the task is all that is in force, earlier turns' included.
        """
        return self._post("recall", error=error, tool=tool, command=command, budget=budget)

    def _check(self, tool: str, input: object = None) -> Flow[Guidance]:
        """The warnings about a call that is about to be made."""
        return self._post("recall", tool=tool, command=input)

    def _step(
        self,
        /,
        tool: str,
        input: object = None,
        *,
        output: str | bytes | None = None,
        error: str | None = None,
        exit_code: int | None = None,
        **fields: object,
    ) -> Flow[Failure | None]:
        """Records a step, and returns the error that it met, if any. Other fields take the API's names."""
        step = {
            "tool": tool,
            "input": input,
            "output": output,
            "error": error,
            "exitCode": exit_code,
            **fields,
        }
        answer = yield from self._post("steps", step={k: v for k, v in step.items() if v is not None})
        failure: Failure | None = answer.get("failure")
        return failure

    def _message(self, kind: str, text: str) -> Flow[None]:
        """Records something that was said after the steps so far, such as a "reply" or an "aside"."""
        yield from self._post("messages", kind=kind, text=text)

    def _finish(
        self,
        *,
        success: bool | None = None,
        score: float | None = None,
        reason: str | None = None,
        answer: str | None = None,
        wait: bool | None = None,
    ) -> Flow[Verdict]:
        """Ends the run. Without `success`, the judges decide.

        The server learns from it a moment later or, with `wait`, before this returns.
        """
        verdict: Verdict = yield from self._post(
            "finish", success=success, score=score, reason=reason, answer=answer, wait=wait
        )
        self.verdict = verdict
        return verdict

    def _enter(self) -> Flow[Self]:
        self.id = (yield from self._connection.request("POST", "/v1/runs", self._start_fields))["id"]
        self._context_token = current_run.set(self)
        return self

    def _exit(self, error: BaseException | None) -> Flow[None]:
        if self._context_token is not None:
            current_run.reset(self._context_token)
        # An interrupt or a cancellation says nothing about the work, and must not wait for the bank.
        if self.verdict is not None or not isinstance(error, Exception | None):
            return
        if error is None:
            yield from self._finish()
            return
        try:
            yield from self._finish(success=False, reason=f"{type(error).__name__}: {error}")
        except BankError as failure:
            log.warning("The run %s could not be finished: %s", self.id, failure)


current_run: ContextVar[BaseRun | None] = ContextVar("reasoningbank_run", default=None)
"""The innermost run whose `with` block is open."""


class Run(BaseRun):
    """Leaving the `with` block finishes the run: as a failure if an exception is raised in it."""

    recall = blocking(BaseRun._recall)
    check = blocking(BaseRun._check)
    step = blocking(BaseRun._step)
    message = blocking(BaseRun._message)
    finish = blocking(BaseRun._finish)

    def __enter__(self) -> Self:
        return drive(self._enter())

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        drive(self._exit(error))


class AsyncRun(BaseRun):
    """`Run`, for `async with`."""

    recall = awaitable(BaseRun._recall)
    check = awaitable(BaseRun._check)
    step = awaitable(BaseRun._step)
    message = awaitable(BaseRun._message)
    finish = awaitable(BaseRun._finish)

    async def __aenter__(self) -> Self:
        return await drive_async(self._enter())

    async def __aexit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        await drive_async(self._exit(error))
