"""Asks whether to trust a folder, that is, whether to use its `.env` and `.ai-cli`."""

from ai_cli.config import trust
from ai_cli.ui.console import Console


def may_use_dotenv(console: Console, folder: str, names: list[str], may_ask: bool) -> bool:
    if (trusted := trust.decision(folder)) is not None:
        return trusted
    listed = ", ".join(names)
    question = f"This folder's .env sets {listed}. Trust the folder?"
    return ask_for_trust(console, folder, question, f".env ({listed})", may_ask)


def ask_for_trust(console: Console, folder: str, question: str, at_stake: str, may_ask: bool) -> bool:
    """Asks, and stores the answer. Without an answer, says what was ignored."""
    if may_ask and (reply := console.ask(f"{question} [y/N] ")) is not None:
        trust.decide(folder, trusted := reply.lower() in ("y", "yes"))
        return trusted
    console.notice(f"ignored {at_stake}, since this folder is not trusted; `ai-cli trust` allows it")
    return False


def set_trust(console: Console, folder: str, trusted: bool) -> None:
    trust.decide(folder, trusted)
    console.err.line(f"The .env and .ai-cli of {folder} {'are now used' if trusted else 'are ignored'}.")
