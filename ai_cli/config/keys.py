"""API keys in the system's keyring, and which servers may be sent them.

Opening the keyring is slow and may ask for a password, so a small file lists the back ends that have
a key there, and the keyring is opened only when one of those is asked.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ai_cli.config.files import read_state, write_state
from ai_cli.core import locations
from ai_cli.core.errors import AiCliError

FORMAT = 1
_SERVICE = "ai-cli"
_OPENAI_MARK = "T3BlbkFJ"  # "OpenAI" in base64, which each key that it issues holds


def is_openai(url: str) -> bool:
    from urllib.parse import urlsplit

    with suppress(ValueError):
        host = urlsplit(url if "://" in url else f"//{url}").hostname
        return f".{host}".endswith(".api.openai.com")
    return False


def is_for_another_server(key: str | None, url: str | None) -> bool:
    """Whether OpenAI issued the key and `url` is not OpenAI's. One setting holds the keys of both."""
    return bool(key and url and _OPENAI_MARK in key and not is_openai(url))


def kept() -> frozenset[str]:
    """The back ends whose key is in the keyring."""
    remedy = "remove it, and use /auth again"
    return read_state(_path(), FORMAT, lambda found: frozenset(found["in_keyring"]), remedy) or frozenset()


def fetch(backend: str) -> str | None:
    if backend not in kept():
        return None
    with _explained(backend):
        import keyring

        return keyring.get_password(_SERVICE, backend)


def keep(backend: str, key: str) -> None:
    with _explained(backend):
        import keyring

        keyring.set_password(_SERVICE, backend, key)
        is_there = keyring.get_password(_SERVICE, backend) == key
    if not is_there:
        raise AiCliError(f"{backend}: the keyring did not keep the key; {_remedy(backend)}")
    _list(kept() | {backend})


def forget(backend: str) -> None:
    _list(kept() - {backend})
    with _explained(backend):
        import keyring.errors

        with suppress(keyring.errors.PasswordDeleteError):
            keyring.delete_password(_SERVICE, backend)


@contextmanager
def _explained(backend: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each platform's keyring raises errors of its own.
        name = type(error).__name__
        cause = "this system has no keyring" if name == "NoKeyringError" else f"the keyring failed ({name})"
        raise AiCliError(f"{backend}: {cause}; {_remedy(backend)}") from None


def _remedy(backend: str) -> str:
    return f"set {backend.upper()}_API_KEY instead"


def _list(backends: frozenset[str]) -> None:
    write_state(_path(), FORMAT, {"in_keyring": sorted(backends)}, "the list of keys")


def _path() -> str:
    return os.path.join(locations.config_dir(), "keys.json")
