"""Asks a server for a model's context window, in tokens, and shares that between prompt and reply."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from ai_cli.providers.messages import Json
from ai_cli.providers.servers import is_cloud_model, ollama_entry

# Is given a path from the server's root, and a body to post or None. A route that fails gives {}.
Fetch = Callable[[str, Json | None], Awaitable[Json]]

SMALLEST_DEFAULT = 4096  # of Ollama and LM Studio, which cut a longer prompt without saying so
LARGEST_USED = 128_000  # since each step of a task pays for the whole prompt
SHORT_REPLY = 512
THINKING_REPLY = 2048


def reply_tokens(window: int, is_long: bool) -> int:
    """The reply's share of a window. A long one may hold a file, or the model's thinking."""
    return max(window // 4, SHORT_REPLY) if is_long else SHORT_REPLY


def listed_window(model: str, listing: Json) -> int | None:
    """From /v1/models, under the names of vLLM, OpenRouter, Groq and llama.cpp."""
    entry = _named(model, listing.get("data"))
    stated = [entry.get(name) for name in ("max_model_len", "context_length", "context_window")]
    return _first_count(*stated, _within(entry, "meta", "n_ctx"))


async def own_servers_window(fetch: Fetch, model: str) -> int | None:
    """From the routes of llama.cpp, LM Studio and Ollama that lie beside their compatible ones."""
    paths = "/props", "/api/v1/models", "/api/v0/models", "/api/ps"
    properties, studio, older_studio, running = await asyncio.gather(*(fetch(path, None) for path in paths))
    if window := _first_count(_within(properties, "default_generation_settings", "n_ctx")):
        return window
    if window := _lm_studio_window(model, studio, older_studio):
        return window
    if "models" not in running:
        return None
    # This route can't name a window, so Ollama goes back to its default for a model that runs with another.
    shown = await fetch("/api/show", {"model": model})
    return await ollama_window(fetch, model, shown, running={}) or SMALLEST_DEFAULT


async def ollama_window(fetch: Fetch, model: str, shown: Json, running: Json) -> int | None:
    """`shown` is from /api/show, and `running` from /api/ps. Only a loaded model's window can be read."""
    if is_cloud_model(model) or shown.get("remote_host"):
        return trained_window(shown)
    if not ollama_entry(model, running):
        await fetch("/api/generate", {"model": model})  # with no prompt, it only loads
        running = await fetch("/api/ps", None)
    declared = re.search(r"(?m)^num_ctx\s+(\d+)", shown.get("parameters") or "")
    return _first_count(ollama_entry(model, running).get("context_length"), declared and int(declared[1]))


def trained_window(shown: Json) -> int | None:
    """The most that Ollama can give a model, and what it gives one in its cloud."""
    facts = shown.get("model_info") or {}
    return _first_count(*(facts[name] for name in facts if name.endswith(".context_length")))


def _lm_studio_window(model: str, listing: Json, older_listing: Json) -> int | None:
    entries = listing.get("models") or []
    entry, older = _named(model, entries, "key"), _named(model, older_listing.get("data"))
    everything = [instance for each in entries for instance in each.get("loaded_instances") or ()]
    instance: Json = _named(model, everything) or next(iter(entry.get("loaded_instances") or ()), {})
    loaded = _first_count(_within(instance, "config", "context_length"), older.get("loaded_context_length"))
    return loaded or (SMALLEST_DEFAULT if "max_context_length" in entry | older else None)


def _named(model: str, entries: object, field: str = "id") -> Json:
    found = (entry for entry in entries if isinstance(entry, dict)) if isinstance(entries, list) else ()
    return next((entry for entry in found if entry.get(field) == model), {})


def _within(found: Json, outer: str, inner: str) -> object:
    return found[outer].get(inner) if isinstance(found.get(outer), dict) else None


def _first_count(*values: object) -> int | None:
    return next((value for value in values if isinstance(value, int) and value > 0), None)
