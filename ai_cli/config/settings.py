"""Every setting: its variable, its type, its default, and how its text is parsed."""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

from ai_cli.config.keys import is_for_another_server
from ai_cli.core.errors import UsageError
from ai_cli.core.records import Backend

_SET_UP_BY = {
    "gemini": {"GEMINI_API_KEY"},
    "ollama": {"OLLAMA_API_URL", "OLLAMA_HOST", "OLLAMA_MODEL"},
    "openai": {"OPENAI_API_KEY", "OPENAI_BASE_URL"},
}
BACKENDS = tuple(_SET_UP_BY)
THIS_SESSION = "this session"  # the origin of what is set at the prompt
_ON, _OFF = ("on", "true", "yes", "1"), ("off", "false", "no", "0")
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}

T = TypeVar("T")


class Value(NamedTuple):
    text: str
    origin: str


class Setting(Generic[T]):
    """An attribute of `Settings` whose value is parsed from one variable's text."""

    def __init__(
        self, variable: str, parse: Callable[[str], T], expects: str = "", default: str = ""
    ) -> None:
        self.variable = variable
        self.parse = parse
        self.expects = expects  # for the error message
        self.default = default

    def __get__(self, settings: "Settings", owner: type) -> T:
        value = settings.values.get(self.variable)
        return self.parse(value.text if value else self.default)


def _optional(variable: str, parse: Callable[[str], T], expects: str = "") -> Setting[T | None]:
    return Setting(variable, lambda text: parse(text) if text else None, expects)


def _one_of(*choices: str) -> tuple[Callable[[str], str], str]:
    by_name = {choice: choice for choice in choices}
    return lambda text: by_name[text.lower()], f"{', '.join(choices[:-1])} or {choices[-1]}"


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


class Settings:
    gemini_key = _optional("GEMINI_API_KEY", str)
    gemini_model = _optional("GEMINI_MODEL", str)
    ollama_url = _optional("OLLAMA_API_URL", str)
    ollama_host = _optional("OLLAMA_HOST", str)
    ollama_key = _optional("OLLAMA_API_KEY", str)
    ollama_model = _optional("OLLAMA_MODEL", str)
    openai_key = _optional("OPENAI_API_KEY", str)
    openai_url = _optional("OPENAI_BASE_URL", str)
    openai_model = _optional("OPENAI_MODEL", str)
    safety_level = Setting("SAFETY_LEVEL", *_one_of("low", "medium", "high"), default="medium")
    history_size = Setting("HISTORY_SIZE", _count, "a whole number", "1000")
    # Other programs use this name too, with values of their own.
    debug = Setting("DEBUG", lambda text: text.lower() in _ON, default="off")
    no_colour = Setting("NO_COLOR", bool)
    home = _optional("AI_CLI_HOME", str)
    chosen_mode = _optional("AI_CLI_MODE", *_one_of("llm", "fallback"))
    chosen_backend = _optional("AI_CLI_BACKEND", *_one_of(*BACKENDS))
    fallbacks = _optional("AI_CLI_FALLBACK", _backends, "back ends, such as ollama,gemini, or none")
    window = _optional("AI_CLI_WINDOW", lambda text: _count(text, 2048), "a number of tokens, from 2048 up")
    prices = _optional(
        "AI_CLI_PRICES", _prices, "MODEL=IN/OUT for a million tokens, with commas between models"
    )
    timeout = Setting("AI_CLI_TIMEOUT", lambda text: _count(text, 1), "a whole number of seconds", "60")
    theme = Setting("AI_CLI_THEME", *_one_of("dark", "light", "plain"), default="dark")
    strict = Setting("AI_CLI_STRICT", _switch, "on or off", "off")
    watch = Setting("AI_CLI_WATCH", _switch, "on or off", "on")
    protect = Setting("AI_CLI_PROTECT", _switch, "on or off", "on")
    send_content = Setting("AI_CLI_SEND_CONTENT", *_one_of("ask", "always", "never"), default="ask")
    rehearse = Setting("AI_CLI_REHEARSE", _switch, "on or off", "on")
    backup_quota = Setting("AI_CLI_BACKUP_QUOTA", _size, "a size such as 500MB or 5GB", "5GB")
    backup_days = Setting("AI_CLI_BACKUP_DAYS", lambda text: _count(text, 1), "a whole number of days", "30")

    def __init__(self, given: Mapping[str, Value]) -> None:
        self.values: dict[str, Value] = {}  # by variable
        self.in_keyring: frozenset[str] = frozenset()  # back ends, whose key is fetched when one is asked
        for name, setting in SETTINGS.items():
            if name in given:
                self.set(name, *given[name])
            elif setting.default:
                self.set(name, setting.default, "the default")

    def set(self, name: str, text: str, origin: str) -> None:
        """Sets a variable. Raises `UsageError` if the text is not valid for it."""
        setting = SETTINGS[name]
        try:
            setting.parse(text)
        except (KeyError, ValueError, OverflowError):
            raise UsageError(f"{name} is '{text}' in {origin}; it takes {setting.expects}") from None
        self.values[name] = Value(text, origin)

    def unset(self, name: str) -> None:
        del self.values[name]

    def set_model(self, model: str, origin: str) -> None:
        if not self.backend:
            raise UsageError(
                f"a model needs a back end: choose {', '.join(BACKENDS)} with --backend or /model"
            )
        self.set(f"{self.backend.name.upper()}_MODEL", model, origin)

    @property
    def backend(self) -> Backend | None:
        """The back end that is chosen, or else the first that is configured."""
        named = self.chosen_backend
        return self.backend_named(named) if named else next(iter(self.configured_backends), None)

    @property
    def configured_backends(self) -> list[Backend]:
        given = {variable for variable, value in self.values.items() if value.text}
        names = (name for name in BACKENDS if name in self.in_keyring or given & _SET_UP_BY[name])
        return list(map(self.backend_named, names))

    def backend_named(self, name: str) -> Backend:
        model, url, key = {
            "gemini": (self.gemini_model, None, self.gemini_key),
            "ollama": (self.ollama_model, self.ollama_url or self.ollama_host, self.ollama_key),
            "openai": (self.openai_model, self.openai_url, self.openai_key),
        }[name]
        if is_for_another_server(key, url):
            is_meant_for_it = self.values["OPENAI_API_KEY"].origin == self.values["OPENAI_BASE_URL"].origin
            key = key if is_meant_for_it else None
        return Backend(name, model, url, key, self.timeout, self.window)

    @property
    def keys(self) -> tuple[str, ...]:
        """The API keys to mask. A short one is a dummy for a local server, and may be an ordinary word."""
        return tuple(
            key for key in (self.gemini_key, self.ollama_key, self.openai_key) if key and len(key) >= 12
        )

    @property
    def mode(self) -> str:
        return self.chosen_mode or ("llm" if self.backend else "fallback")


SETTINGS = {each.variable: each for each in vars(Settings).values() if isinstance(each, Setting)}
