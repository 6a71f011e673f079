"""Random numbers, as the arguments of steps. Each run draws them from its seed.

Each function returns pipeline text, such as "uniform(-15, 15)", which a step's function takes.
"""

from typing import Any

from .ops import _value_text


def _call(name: str, values: Any) -> str:
    return f"{name}({', '.join([_value_text(value) for value in values])})"


def uniform(low: float | str, high: float | str) -> str:
    """Draws evenly between two bounds. For a whole number, both bounds are included."""
    return _call("uniform", (low, high))


def normal(mean: float | str, deviation: float | str) -> str:
    """Draws from a normal distribution, and clamps the result to what the step accepts."""
    return _call("normal", (mean, deviation))


def choice(*values: Any) -> str:
    """Draws one of the numbers, which may be given as a list."""
    is_list = len(values) == 1 and not isinstance(values[0], str) and hasattr(values[0], "__len__")
    return _call("choice", values[0] if is_list else values)
