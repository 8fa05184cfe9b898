"""Turns an SDK's exception into a `ProviderError` with a cause and a remedy.

Each SDK has classes of its own, and those of Gemini's interactions are private. All are raised
over an HTTP response or a transport error, though, so this reads the chain of causes.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Protocol

from ai_cli.providers.protocol import MissingModelError, ModelHost, Provider, ProviderError, ReportedError
from ai_cli.providers.servers import host_and_port

LONGEST_PAUSE = 5  # seconds
_LONGEST_QUOTE = 200

TOO_LONG = re.compile(r"context.(?:length|size|window)|prompt is too long", re.IGNORECASE)
_SET_WINDOW = "set AI_CLI_WINDOW to the model's context window, in tokens"
_SPENT_QUOTA = re.compile(r"per.?day|daily|insufficient_quota", re.IGNORECASE)
_BAD_KEY = re.compile(r"API.KEY.(?:not.valid|invalid|expired)", re.IGNORECASE)  # a 400 from Gemini
_RETIRED = re.compile(
    r"model.{0,80}(?:decommissioned|retired|no longer (?:available|supported))", re.IGNORECASE
)
_PAUSE = re.compile(r'(?:"retryDelay":\s*"|(?:retry|try again) in )(\d+(?:\.\d+)?) ?(ms|s)', re.IGNORECASE)
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/\s]*@")


class _Response(Protocol):
    """What the HTTP responses of all three SDKs have in common."""

    status_code: int
    text: str
    headers: Mapping[str, str]


def explain(error: Exception, provider: Provider, timeout: float) -> ProviderError:
    backend, server = provider.backend, host_and_port(provider.url)
    if isinstance(error, ReportedError):
        said = quoted(_words(error.said), backend.key)
        cause = "the request failed or was blocked" + (f" ({said})" if said else "")
        remedy = _SET_WINDOW if TOO_LONG.search(said) else "try again, or choose another model"
    elif (response := _refusal(error)) is not None:
        if provider.model and _lacks_model(response):
            cause, remedy = f"there is no model {provider.model}", provider.remedies.model
            if isinstance(provider, ModelHost):
                return MissingModelError(backend.name, cause, remedy, provider.model)
        else:
            cause, remedy = _explain_refusal(response, provider)
    elif isinstance(error, TimeoutError):
        cause, remedy = f"no answer within {timeout:g} s", "try again, or choose a faster model"
    elif (broken := _transport_error(error)) is not None:
        *_, root = (str(cause) for cause in _causes(broken) if cause is broken or str(cause))
        detail = "" if "Connect call failed" in root or not root else f" ({quoted(root, backend.key)})"
        cause, remedy = f"no answer from {server}{detail}", provider.remedies.server
    else:
        cause, remedy = f"what {server} sent is not a model's reply", "check the server's address"
    return ProviderError(backend.name, cause, remedy)


def short_pause(error: Exception) -> float | None:
    """The seconds after which a busy server asks to be tried again, if that is soon."""
    response = _refusal(error)
    # A spent daily quota comes with a short hint too.
    if response is None or response.status_code not in (429, 503) or _SPENT_QUOTA.search(response.text):
        return None
    pause = _pause(response)
    return pause if pause is not None and pause <= LONGEST_PAUSE else None


def quoted(text: str, key: str | None) -> str:
    """A server's message as one short printable line, with credentials removed."""
    text = _CREDENTIALS_IN_URL.sub("", text.replace(key, "[key]") if key else text)
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"


def _lacks_model(response: _Response) -> bool:
    if response.status_code == 400:
        return _RETIRED.search(response.text) is not None
    return response.status_code in (404, 410) and "model" in response.text.lower()


def _explain_refusal(response: _Response, provider: Provider) -> tuple[str, str]:
    status, backend, remedies = response.status_code, provider.backend, provider.remedies
    if status == 401 or _BAD_KEY.search(response.text):
        return "the key was refused" if backend.key else "the server wants a key", remedies.key
    if status == 429 and _SPENT_QUOTA.search(response.text):
        return "the quota is spent", "wait until it is renewed, raise it, or use another back end"
    if status == 429:
        pause = _pause(response)
        return "too many requests", f"try again in {pause:.0f} s" if pause else "try again later"

    said = quoted(_message(response.text), backend.key)
    cause = f"{host_and_port(provider.url)} answered {status}" + (f" ({said})" if said else "")
    if status == 403:
        return cause, remedies.key
    if TOO_LONG.search(said):
        return cause, _SET_WINDOW
    if status >= 500:
        return cause, "try again later, or choose another model"
    return cause, "check the model's name and the server's address"


def _message(body: str) -> str:
    """The words in a refusal's body. A web page has none worth showing."""
    try:
        return _words(json.loads(body))
    except ValueError:
        return "" if body.lstrip().startswith("<") else body


def _words(found: object) -> str:
    """The words in `{"error": {"message": …}}` and its variants."""
    if isinstance(found, list) and found:
        found = found[0]
    for field in ("error", "message"):
        if isinstance(found, dict):
            found = found.get(field) or found
    return str(found or "")


def _pause(response: _Response) -> float | None:
    if (header := response.headers.get("retry-after", "")).replace(".", "", 1).isdecimal():
        return float(header)
    if hint := _PAUSE.search(response.text):
        return float(hint[1]) / (1000 if hint[2] == "ms" else 1)
    return None


def _refusal(error: Exception) -> _Response | None:
    """The response with an error status behind `error`, from httpx or httpx2, or None."""
    responses = (getattr(cause, "response", None) for cause in _causes(error))
    return next((found for found in responses if getattr(found, "status_code", 0) >= 400), None)


def _transport_error(error: Exception) -> BaseException | None:
    for cause in _causes(error):
        if any(kind.__name__ == "TransportError" for kind in type(cause).__mro__):
            return cause
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
