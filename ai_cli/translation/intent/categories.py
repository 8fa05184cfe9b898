"""A request's topic by its keywords. A pattern that answers the request knows better."""

from ai_cli.core.records import Category
from ai_cli.translation.intent.words import split

# The first topic with a keyword in the request wins, so the particular come before the general.
_KEYWORDS: dict[Category, str] = {
    "git": "git commit commits branch branches stash rebase repo repository push pull clone staged",
    "packages": "install uninstall reinstall upgrade package packages dependencies pip npm apt brew dnf",
    "process": "process processes kill pid pids terminate signal jobs",
    "system": "service services systemd disk memory ram cpu uptime kernel reboot cron hostname environment",
    "network": "port ports ip ping dns download url http ssh network wifi curl connections host",
    "dev": "build test tests format lint compile docker container containers kubectl pods venv",
    "text": "line lines word words column columns replace grep text json characters occurrences",
    "files": "file files folder folders directory directories copy move rename delete remove backup archive",
}


def categorize(request: str) -> Category:
    words = split(request)
    keys = {word.key for word in words}
    for category, keywords in _KEYWORDS.items():
        if not keys.isdisjoint(keywords.split()):
            return category
    return "files" if any("." in word.text or "/" in word.text for word in words) else "system"
