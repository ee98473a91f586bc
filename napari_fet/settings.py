"""Settings are declared once; widgets, flags and recipe keys are all made from the declaration.

A settings module imports nothing heavy, because `napari-fet --help` reads it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from difflib import get_close_matches
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any, Self

from napari_fet.errors import SettingError


@dataclass(frozen=True)
class Declaration:
    """What a setting means and which values it takes. The default's type is the setting's type.

    A tuple is a selection among `choices`, and a dict gives numbers by name.
    """

    default: bool | int | float | str | tuple[str, ...] | dict[str, float]
    help: str
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    is_path: bool = False

    def checked(self, name: str, value: Any) -> Any:
        """Return `value` in the setting's own type, or refuse it by name."""
        if isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise SettingError(f"{name} must be true or false, not {value!r}.")
            return value
        if isinstance(self.default, int | float):
            return self._number(name, value)
        if isinstance(self.default, dict):
            if not isinstance(value, Mapping):
                raise SettingError(f"{name} must give numbers by name, not {value!r}.")
            return {str(key): self._number(f"{name} {key}", value[key]) for key in value}
        if isinstance(self.default, tuple):
            several = isinstance(value, Iterable) and not isinstance(value, str)
            return tuple(self._text(name, item) for item in (value if several else [value]))
        return self._text(name, value)

    def _number(self, name: str, value: Any) -> float:
        whole = isinstance(self.default, int)
        if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
            number: Any = value
            if self.low <= number <= self.high:
                return int(number) if whole else float(number)
        kind = "a whole number" if whole else "a number"
        raise SettingError(f"{name} must be {kind} from {self.low} to {self.high}, not {value!r}.")

    def _text(self, name: str, value: Any) -> str:
        if self.is_path and (value is None or isinstance(value, PathLike)):
            return fspath(value or "")
        if not isinstance(value, str) or (self.choices and value not in self.choices):
            wanted = f"one of {', '.join(self.choices)}" if self.choices else "text"
            raise SettingError(f"{name} must be {wanted}, not {value!r}.")
        return value


def setting(default: Any, help: str, low: float | None = None, high: float | None = None,
            *, choices: tuple[str, ...] = (), is_path: bool = False) -> Any:  # fmt: skip
    """Declare a field of a `Settings` class. Numbers need both `low` and `high`."""
    declaration = Declaration(default, help, low, high, choices, is_path)
    return field(default_factory=lambda: default, metadata={"declaration": declaration})


def refuse_unknown(names: Iterable[str], known: Iterable[str], kind: str) -> None:
    """Refuse the first of `names` that is not known, suggesting the nearest that is."""
    known = list(known)
    for name in names:
        if name not in known:
            nearest = get_close_matches(name, known, n=1)
            hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Use {', '.join(known)}."
            raise SettingError(f"Unknown {kind} {name!r}. {hint}")


@dataclass(frozen=True)
class Settings:
    """Base of the frozen settings classes. Every value is checked on construction."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            value = getattr(self, name)
            if value is not declaration.default or isinstance(value, dict):  # which is copied
                object.__setattr__(self, name, declaration.checked(name, value))

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {item.name: item.metadata["declaration"] for item in fields(cls)}

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Build the settings from keywords or a table; an unknown key is refused."""
        refuse_unknown(values, cls.declarations(), "setting")
        return cls(**values)

    @classmethod
    def picked_from(cls, values: Mapping[str, Any]) -> Self:
        """Build the settings from those of `values` that belong to this class."""
        return cls(**{name: values[name] for name in cls.declarations() if name in values})

    def as_mapping(self) -> dict[str, Any]:
        return asdict(self)
