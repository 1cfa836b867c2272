from collections.abc import Iterable


def as_list(values: str | Iterable[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else [str(value) for value in values or ()]
