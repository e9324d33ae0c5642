"""Logic is written once, as a generator that yields whatever may block, and is then driven either way."""

import inspect
from collections.abc import Callable, Coroutine, Generator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

T = TypeVar("T")
S = TypeVar("S")
P = ParamSpec("P")

Flow = Generator[Callable[[], Any], Any, T]
"""Yields a call, and is sent its result or thrown its exception."""


def drive(flow: Flow[T]) -> T:
    resume: Callable[[Any], Callable[[], Any]] = flow.send
    value: Any = None
    while True:
        try:
            call = resume(value)
        except StopIteration as end:
            result: T = end.value
            return result
        try:
            resume, value = flow.send, call()
        except Exception as error:
            resume, value = flow.throw, error


async def drive_async(flow: Flow[T]) -> T:
    resume: Callable[[Any], Callable[[], Any]] = flow.send
    value: Any = None
    while True:
        try:
            call = resume(value)
        except StopIteration as end:
            result: T = end.value
            return result
        try:
            made = call()
            resume, value = flow.send, await made if inspect.isawaitable(made) else made
        except Exception as error:
            resume, value = flow.throw, error


def blocking(method: Callable[Concatenate[S, P], Flow[T]]) -> Callable[Concatenate[S, P], T]:
    @wraps(method)
    def driven(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return drive(method(self, *args, **kwargs))

    return driven


def awaitable(
    method: Callable[Concatenate[S, P], Flow[T]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def driven(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await drive_async(method(self, *args, **kwargs))

    return driven
