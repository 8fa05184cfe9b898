"""Every setting: its name, its default, and how its text is read."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ai_cli.config.keys import is_for_another_server
from ai_cli.core.errors import UsageError
from ai_cli.core.records import Backend

BACKENDS = ("gemini", "ollama", "openai")
THIS_SESSION = "this session"  # the origin of what is set at the prompt
_ON, _OFF = ("on", "true", "yes", "1"), ("off", "false", "no", "0")
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


class Value(NamedTuple):
    text: str
    origin: str


class Setting(NamedTuple):
    read: Callable[[str], Any] = str
    expects: str = ""
    default: str | None = None


def _one_of(*choices: str, default: str | None = None) -> Setting:
    by_name = {choice: choice for choice in choices}
    return Setting(lambda text: by_name[text.lower()], f"{', '.join(choices[:-1])} or {choices[-1]}", default)


def _switch(text: str) -> bool:
    return (dict.fromkeys(_ON, True) | dict.fromkeys(_OFF, False))[text.lower()]


def _count(text: str, least: int = 0) -> int:
    if not least <= int(text) < 1 << 31:
        raise ValueError(text)
    return int(text)


def _size(text: str) -> int:
    amount = text.upper().removesuffix("B").removesuffix("I")
    number = amount.rstrip("KMGT")
    if float(number) < 0:
        raise ValueError(text)
    return int(float(number) * _UNITS[amount[len(number) :]])


def _backends(text: str) -> tuple[str, ...]:
    names = () if text.lower() == "none" else tuple(dict.fromkeys(text.lower().replace(",", " ").split()))
    if not set(names) <= set(BACKENDS):
        raise ValueError(text)
    return names


def _prices(text: str) -> dict[str, tuple[float, float]]:
    prices = {}
    for entry in text.split(","):
        model, pair = entry.split("=")
        sent, written = map(float, pair.split("/"))
        if not (0 <= sent < 1e9 and 0 <= written < 1e9):
            raise ValueError(text)
        prices[model.strip()] = sent, written
    return prices


SETTINGS = {
    "GEMINI_API_KEY": Setting(),
    "GEMINI_MODEL": Setting(),
    "OLLAMA_API_URL": Setting(),
    "OLLAMA_HOST": Setting(),
    "OLLAMA_MODEL": Setting(),
    "OPENAI_API_KEY": Setting(),
    "OPENAI_BASE_URL": Setting(),
    "OPENAI_MODEL": Setting(),
    "SAFETY_LEVEL": _one_of("low", "medium", "high", default="medium"),
    "HISTORY_SIZE": Setting(_count, "a whole number", "1000"),
    # Other programs use this name too, with values of their own.
    "DEBUG": Setting(lambda text: text.lower() in _ON, default="off"),
    "NO_COLOR": Setting(bool),
    "AI_CLI_HOME": Setting(),
    "AI_CLI_MODE": _one_of("llm", "fallback"),
    "AI_CLI_BACKEND": _one_of(*BACKENDS),
    "AI_CLI_FALLBACK": Setting(_backends, "back ends, such as ollama,gemini, or none"),
    "AI_CLI_WINDOW": Setting(lambda text: _count(text, 2048), "a number of tokens, from 2048 up"),
    "AI_CLI_PRICES": Setting(_prices, "MODEL=IN/OUT for a million tokens, with commas between models"),
    "AI_CLI_TIMEOUT": Setting(lambda text: _count(text, 1), "a whole number of seconds", "60"),
    "AI_CLI_THEME": _one_of("dark", "light", "plain", default="dark"),
    "AI_CLI_STRICT": Setting(_switch, "on or off", "off"),
    "AI_CLI_WATCH": Setting(_switch, "on or off", "on"),
    "AI_CLI_REHEARSE": Setting(_switch, "on or off", "on"),
    "AI_CLI_BACKUP_QUOTA": Setting(_size, "a size such as 500MB or 5GB", "5GB"),
    "AI_CLI_BACKUP_DAYS": Setting(lambda text: _count(text, 1), "a whole number of days", "30"),
}


class Settings:
    def __init__(self, given: Mapping[str, Value]) -> None:
        self.values: dict[str, Value] = {}
        self.in_keyring: frozenset[str] = frozenset()  # back ends, whose key is fetched when one is asked
        self._read: dict[str, Any] = dict.fromkeys(SETTINGS)
        for name, setting in SETTINGS.items():
            if name in given:
                self.set(name, *given[name])
            elif setting.default:
                self.set(name, setting.default, "the default")

    def __getitem__(self, name: str) -> Any:
        return self._read[name]

    def set(self, name: str, text: str, origin: str) -> None:
        try:
            self._read[name] = SETTINGS[name].read(text)
        except (KeyError, ValueError, OverflowError):
            raise UsageError(f"{name} is '{text}' in {origin}; it takes {SETTINGS[name].expects}") from None
        self.values[name] = Value(text, origin)

    def unset(self, name: str) -> None:
        del self.values[name]
        self._read[name] = None

    def set_model(self, model: str, origin: str) -> None:
        if not self.backend:
            raise UsageError(
                f"a model needs a back end: choose {', '.join(BACKENDS)} with --backend or /model"
            )
        self.set(f"{self.backend.name.upper()}_MODEL", model, origin)

    @property
    def backend(self) -> Backend | None:
        """The one that is named, or else the first that has a setting."""
        named = self["AI_CLI_BACKEND"]
        return self.backend_named(named) if named else next(iter(self.set_up), None)

    @property
    def set_up(self) -> list[Backend]:
        return [
            backend
            for backend in map(self.backend_named, BACKENDS)
            if backend.key or backend.url or (backend.name == "ollama" and backend.model)
            or backend.name in self.in_keyring
        ]  # fmt: skip

    def backend_named(self, name: str) -> Backend:
        url, key = {
            "gemini": (None, self["GEMINI_API_KEY"]),
            "ollama": (self["OLLAMA_API_URL"] or self["OLLAMA_HOST"], None),
            "openai": (self["OPENAI_BASE_URL"], self["OPENAI_API_KEY"]),
        }[name]
        if is_for_another_server(key, url):
            is_meant_for_it = self.values["OPENAI_API_KEY"].origin == self.values["OPENAI_BASE_URL"].origin
            key = key if is_meant_for_it else None
        return Backend(
            name, self[f"{name.upper()}_MODEL"], url, key, self["AI_CLI_TIMEOUT"], self["AI_CLI_WINDOW"]
        )

    @property
    def keys(self) -> tuple[str, ...]:
        """To be masked. A short one is a dummy for a local server, and may be an ordinary word."""
        return tuple(key for key in (self["GEMINI_API_KEY"], self["OPENAI_API_KEY"]) if len(key or "") >= 12)

    @property
    def mode(self) -> str:
        return self["AI_CLI_MODE"] or ("llm" if self.backend else "fallback")
