"""The error and the warning that sifted raises. Each message names a cause and a remedy."""

import difflib
import inspect
import numbers
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

# What taking apart a file of the wrong structure can raise. The kernel's casts and JSON that is
# nested too deeply raise RuntimeError.
MALFORMED_DATA_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RuntimeError)


class SiftedError(ValueError):
    """Input or settings that sifted cannot work with."""


class MissingExtra(SiftedError, ImportError):
    pass


class SiftedWarning(UserWarning):
    """The work went on, but its result may not be what was meant."""


def warn(message: str) -> None:
    """Issue a `SiftedWarning` that points at the caller's own code."""
    frame: FrameType | None = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("sifted."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SiftedWarning, stacklevel=level)


@contextmanager
def requires_extra(extra: str) -> Iterator[None]:
    """Around the import of a package that only an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs the package {str(error.name).split('.')[0]}, which is not installed. "
            f"Run `pip install '.[{extra}]'` in sifted's folder."
        ) from None


def suggest_choices(wrong: object, known: Iterable[str]) -> str:
    """The remedy for a wrong name: the likeliest right one, and the others."""
    names = list(known)
    listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    close = difflib.get_close_matches(str(wrong), names, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}Choose from: {listed}."


def checked_int(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise SiftedError(f"{name} cannot be {value!r}. Give a whole number, {least} or more.")
    return int(value)


def pluralise(number: int, noun: str, plural: str = "") -> str:
    """'1 row', '1,200 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
