"""Figures that may be undefined, and the JSON that they become."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Figures = dict[str, Any]


@dataclass(frozen=True)
class Undefined:
    reason: str


def plain(value: Any) -> Any:
    """JSON values. An undefined figure becomes null, with its reason under `reasons` in the same object."""
    if isinstance(value, dict):
        reasons = {name: item.reason for name, item in value.items() if isinstance(item, Undefined)}
        figures = {name: None if name in reasons else plain(item) for name, item in value.items()}
        return figures | ({"reasons": reasons} if reasons else {})
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def ratio(part: float, whole: float, reason: str) -> float | Undefined:
    return float(part / whole) if whole else Undefined(reason)
