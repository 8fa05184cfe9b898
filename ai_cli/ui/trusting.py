"""Asks whether a folder's `.env` may count."""

from ai_cli.ui.console import Console


def may_use_dotenv(console: Console, folder: str, names: list[str], may_ask: bool) -> bool:
    from ai_cli.config import trust

    trusted = trust.decision(folder)
    if trusted is not None:
        return trusted
    listed = ", ".join(names)
    if (
        may_ask
        and (reply := console.ask(f"This folder's .env sets {listed}. Trust the folder? [y/N] ")) is not None
    ):
        trusted = reply.lower() in ("y", "yes")
        trust.decide(folder, trusted)
        return trusted
    console.notice(
        f"passed over .env ({listed}), since this folder is not trusted; `ai-cli trust` lets it count"
    )
    return False


def set_trust(console: Console, folder: str, trusted: bool) -> None:
    from ai_cli.config import trust

    trust.decide(folder, trusted)
    console.err.line(f"The .env and .ai-cli of {folder} {'now count' if trusted else 'do not count'}.")
