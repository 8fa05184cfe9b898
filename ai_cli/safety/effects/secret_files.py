"""The files that hold keys or credentials: told by name and place, and looked for in a tree."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ai_cli.core.spelling import system_folds_case
from ai_cli.safety.effects.disk import WALK_LIMIT, join

if TYPE_CHECKING:
    from ai_cli.safety.effects.invocation import Invocation

DISK = (
    r"/dev/((s|h|v|xv)d[a-z*?[]|nvme|mmcblk|r?disk|md[\d/]|dm-|mapper/|loop\d|nbd\d|k?mem$|port$|root$|mtd).*"
)
KEY_FOLDERS = {".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store", "Keychains", "keyrings"}
_SECRET_NAMES = {".netrc", ".pgpass", ".npmrc", ".pypirc", ".git-credentials", ".my.cnf", ".vault-token"}
_SECRET_NAMES |= {
    ".htpasswd",
    ".envrc",
    ".s3cfg",
    ".boto",
    "logins.json",
    "key4.db",
    ".dockercfg",
    ".terraformrc",
}
_SECRET_NAMES |= {".mylogin.cnf", "terraform.tfvars", "cookies.sqlite", "Login Data", ".authinfo", ".msmtprc"}
# What was typed at a prompt often holds passwords.
_SECRET_NAMES |= {".history", ".histfile", ".zhistory", "fish_history", "ConsoleHost_history.txt"}
_SECRET_ENDINGS = (
    ".pem",
    ".key",
    ".p12",
    ".pfx",
    ".jks",
    ".keystore",
    ".kdbx",
    ".ppk",
    ".tfstate",
    ".tfstate.backup",
    ".keytab",
    ".p8",
    ".ovpn",
)
# A name must start so to be worth matching against the forms.
_SECRET_STARTS = (
    ".env", "id_", "ssh_host_", "credentials", ".credentials", "secret", ".secret", "service",
    "client_secret",
)  # fmt: skip
_SECRET_FORMS = (
    r"\.env(\.(?!example|sample|template|dist).*|\*)|id_(rsa|dsa|ecdsa|ed25519)(_sk|\*)?|ssh_host_\w+_key"
    r"|\.?(credentials|secrets?)(\.(json|ya?ml|toml|tfrc\.json))?|(service[-_]account|client_secret).*\.json"
)
_SYSTEM_SECRETS = r"/etc/g?shadow-?|/etc/ssl/private(/.*)?|/proc/([^/]+/environ|kcore)|/run/secrets(/.*)?"
_SYSTEM_SECRETS += r"|/etc/(wireguard|NetworkManager/system-connections)/.+|/etc/mysql/debian\.cnf"
_TOOL_SECRETS = ("/.docker/config.json/", "/.config/gh/hosts.yml/", "/.config/gcloud/", "/rclone.conf/")
_TELLING_NAMES = {n.lower() for n in (*KEY_FOLDERS, *_SECRET_NAMES, *"".join(_TOOL_SECRETS).split("/"))}
_PUBLIC = ("known_hosts", "authorized_keys", "config", ".pub")
_DOTENV = (
    r"(?i)(^|/)(\.env([._-](?!py$|[cm]?[jt]s$)[^/]*)?|[^/]+\.env|env(\.(local|dev|prod|stag|test)[a-z]*)?"
    r"|\.flaskenv|\.dev\.vars)$"
)
_NAMED_AS_SECRET = (
    r"(?i)(^|[/._-])(secrets?|credentials?|passwords?|passwd|tokens?|(api_?)?keys?)(/[^/.]+)?"
    r"(\.(txt|json|ya?ml|toml|ini|conf|cfg|properties|xml|sh|csv))?$|\.tfvars$|local\.settings\.json$"
)
_SAMPLE = r"(?i)[/._-](example|sample|template|dist)(\.\w+)?$"
ORDINARY_NAME = "ordinary-name"  # a file of this name is secret only for its folder
_MAX_FOUND = 200
_PACKAGE_FOLDERS = {".git", "node_modules", "site-packages", "__pycache__"}  # large, and not the user's


def is_secret(path: str) -> bool:
    return _is_secret(path) or (system_folds_case() and _is_secret(path.lower()))


def may_be_secrets(names: Iterable[str]) -> list[str]:
    """A quick first look: the names, in lower case, that could make a file secret in an ordinary folder."""
    starts, endings = (".", "…", *_SECRET_STARTS), (".env", *_SECRET_ENDINGS)
    return [n for n in names if n.startswith(starts) or n.endswith(endings) or n in _TELLING_NAMES]


def secrets_among(folder: str, names: list[str]) -> list[str]:
    """The names that are those of secret files in this folder."""
    start = join(folder, "")
    if not (is_secret(start + ORDINARY_NAME) or start.startswith(("/dev/", "/etc/", "/proc/", "/run/"))):
        suspect = set(may_be_secrets(map(str.lower, names)))
        names = [name for name in names if name.lower() in suspect] if suspect else []
    return [name for name in names if is_secret(start + name)]


def _is_secret(path: str) -> bool:
    *folders, name = path.rstrip("/").split("/")
    if not KEY_FOLDERS.isdisjoint((*folders, name)):
        return not (name.endswith(_PUBLIC) and ".ssh" in folders)
    if path.startswith("/dev/"):
        return bool(re.fullmatch(DISK, path))
    if name.endswith((".txt", ".md", ".py", ".log", ".c", ".js")) and not path.startswith("/run/"):
        return name in _SECRET_NAMES
    if path.startswith(("/etc/", "/proc/", "/run/")) and re.fullmatch(_SYSTEM_SECRETS, path):
        return True
    return _is_secret_name(name.lstrip("…")) or any(part in f"{path}/" for part in _TOOL_SECRETS)


def _is_secret_name(name: str) -> bool:
    if name.endswith(".env"):
        return not name.startswith(("example", "sample", "template"))
    if name in _SECRET_NAMES or name.endswith(_SECRET_ENDINGS):
        return True
    if name.startswith(".") and name.endswith("_history"):
        return True
    return name.startswith(_SECRET_STARTS) and bool(re.fullmatch(_SECRET_FORMS, name))


def is_dotenv(path: str) -> bool:
    return bool(re.search(_DOTENV, path)) and not re.search(_SAMPLE, path)


def keeps_secrets(path: str) -> bool:
    """Whether its name suggests secrets. This covers more files than `is_secret`."""
    tail = "/".join(path.split("/")[-2:])
    if is_secret(path) or is_dotenv(tail):
        return True
    return bool(re.search(_NAMED_AS_SECRET, tail)) and not re.search(_SAMPLE, tail)


def without_secrets(paths: Iterable[str]) -> tuple[str, ...]:
    """What a call that shows no content is taken to read."""
    return tuple(path for path in paths if not is_secret(path))


def is_public_pem(text: str) -> bool:
    """Whether it holds only certificates, requests and public keys."""
    kinds = re.findall(r"-----BEGIN ([^-]*)", text)
    return bool(kinds) and all("CERTIFICATE" in kind or "PUBLIC" in kind for kind in kinds)


def secrets_below(
    call: "Invocation", word: str, is_read: Callable[[str, bool], bool] | None = None
) -> list[str]:
    """The secret files in a folder, nearest first. `is_read` gets each name, and whether it is a folder."""
    disk = call.disk
    found: list[str] = []
    start = call.ledger.path(word, call.scope)
    pending = deque([start] if start and not call.shell.over_budget else [])
    with disk.separate_budget(WALK_LIMIT):
        allowance = disk.allowance
        while pending and not disk.exhausted and len(found) < _MAX_FOUND:
            folder = pending.popleft()
            names = disk.names(folder)
            others = disk.irregular_among(folder, names)
            call.shell.steps += len(others) // 10
            wanted = others.union(secrets_among(folder, names))
            for name in filter(wanted.__contains__, names):
                entry = disk.peek(path := join(folder, name))
                if entry is None or (is_read and not is_read(name, entry.kind == "folder")):
                    continue
                if entry.kind == "folder":
                    pending += [] if name in _PACKAGE_FOLDERS or path in ("/proc", "/sys") else [path]
                elif entry.kind != "other" and is_secret(path):
                    found.append(path)
        call.shell.steps += (allowance - disk.allowance) // 100
    return found
