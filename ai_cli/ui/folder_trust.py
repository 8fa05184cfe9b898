"""Asks whether a folder's `.env` and `.ai-cli` may count."""

from ai_cli.config import trust
from ai_cli.ui.console import Console


def may_use_dotenv(console: Console, folder: str, names: list[str], may_ask: bool) -> bool:
    if (trusted := trust.decision(folder)) is not None:
        return trusted
    listed = ", ".join(names)
    question = f"This folder's .env sets {listed}. Trust the folder?"
    return ask_for_trust(console, folder, question, f".env ({listed})", may_ask)


def ask_for_trust(console: Console, folder: str, question: str, at_stake: str, may_ask: bool) -> bool:
    """An answer is kept. With none, one line says what was passed over."""
    if may_ask and (reply := console.ask(f"{question} [y/N] ")) is not None:
        trust.decide(folder, trusted := reply.lower() in ("y", "yes"))
        return trusted
    console.notice(f"passed over {at_stake}, since this folder is not trusted; `ai-cli trust` lets it count")
    return False


def set_trust(console: Console, folder: str, trusted: bool) -> None:
    trust.decide(folder, trusted)
    console.err.line(f"The .env and .ai-cli of {folder} {'now count' if trusted else 'do not count'}.")
