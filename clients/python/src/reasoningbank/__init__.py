"""A client for ReasoningBank's server."""

from ._bank import AsyncBank, Bank
from ._errors import BankError
from ._remedies import Apply, BackOff, Healing, Instead, Manual, Remedy, Trouble
from ._run import AsyncRun, Run
from ._types import ErrorClass, Failure, Guidance, Learned, Lesson, RunSummary, Verdict

__all__ = [
    "Apply",
    "AsyncBank",
    "AsyncRun",
    "BackOff",
    "Bank",
    "BankError",
    "ErrorClass",
    "Failure",
    "Guidance",
    "Healing",
    "Instead",
    "Learned",
    "Lesson",
    "Manual",
    "Remedy",
    "Run",
    "RunSummary",
    "Trouble",
    "Verdict",
]
