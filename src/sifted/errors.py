"""The error and the warning that sifted raises. Each message names a cause and a remedy."""

import difflib
import inspect
import numbers
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

# The exceptions that parsing a malformed file can raise. RuntimeError comes from the kernel's type
# conversions, and from JSON that is nested too deeply.
MALFORMED_DATA_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RuntimeError)

_MAX_LISTED_CHOICES = 20


class SiftedError(ValueError):
    """Raised for input or settings that sifted cannot work with.

    It is a `ValueError`. Its message names the cause and a remedy.

    >>> import sifted
    >>> try:
    ...     sifted.Embedder(threads=0)
    ... except sifted.SiftedError as error:
    ...     print(error)
    threads cannot be 0. Give a whole number, 1 or more.
    """


class MissingExtra(SiftedError, ImportError):
    """Raised when a feature needs an optional dependency that is not installed."""


class SiftedWarning(UserWarning):
    """Issued when sifted carries on, but the result may not be what you intended.

    It is a `UserWarning`, so the `warnings` module can silence it or turn it into an error.

    >>> import sifted
    >>> import warnings
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", sifted.SiftedWarning)
    ...     model = sifted.Embedder(method="mean", alpha=2)
    >>> print(caught[0].message)
    The method mean does not use alpha. Leave it out, or choose from: conceptor, usif-conceptor.
    """


def warn(message: str) -> None:
    """Issue a `SiftedWarning` that points at the caller's own code."""
    frame: FrameType | None = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("sifted."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, SiftedWarning, stacklevel=level)


@contextmanager
def requires_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in this block into an error that says which extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs the package {str(error.name).split('.')[0]}, which is not installed. "
            f"Run `pip install '.[{extra}]'` in sifted's folder."
        ) from None


def suggest_choices(wrong: object, known: Iterable[str]) -> str:
    """Build the end of an error message: the closest known name, and the list of choices."""
    names = list(known)
    listed = ", ".join(names[:_MAX_LISTED_CHOICES])
    if len(names) > _MAX_LISTED_CHOICES:
        listed += ", ..."
    closest = difflib.get_close_matches(str(wrong), names, n=1)
    guess = f"Did you mean {closest[0]!r}? " if closest else ""
    return f"{guess}Choose from: {listed}."


def checked_int(name: str, value: object, minimum: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < minimum:
        raise SiftedError(f"{name} cannot be {value!r}. Give a whole number, {minimum} or more.")
    return int(value)


def pluralise(number: int, noun: str, plural: str = "") -> str:
    """Format a count with its noun: '1 row', '1,200 rows'."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"
