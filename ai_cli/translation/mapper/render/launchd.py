"""Tells a Mac's services apart: launchd's, which go by a label, and Homebrew's, which go by a formula."""

import re

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined, ShellText

_SYSTEM_LABELS = {
    "ssh": "com.openssh.sshd", "sshd": "com.openssh.sshd", "cron": "com.vix.cron", "crond": "com.vix.cron",
    "cups": "org.cups.cupsd", "bluetooth": "com.apple.bluetoothd", "postfix": "com.apple.postfix.master",
    "smbd": "com.apple.smbd",
}  # fmt: skip
_FORMULAE = {
    "apache2": "httpd", "mongod": "mongodb-community", "mysqld": "mysql", "redis-server": "redis",
    "php-fpm": "php", "grafana-server": "grafana", "rabbitmq-server": "rabbitmq", "supervisord": "supervisor",
    "bind9": "bind", "tailscaled": "tailscale", "libvirtd": "libvirt",
}  # fmt: skip
_NOT_A_FORMULA = (
    r"docker|containerd|kubelet|NetworkManager|firewalld|snapd|systemd-.*|.*\.(service|timer|socket)"
)
_SUBCOMMANDS = {"start": "kickstart", "restart": "kickstart -k", "stop": "bootout", "reload": "kill HUP"}
_LABEL = r"[a-z]+(\.[\w@-]+){2,}"
_DAEMONS = ("/Library/LaunchDaemons", "/System/Library/LaunchDaemons")


def label(name: str) -> str:
    return _SYSTEM_LABELS.get(name, name)


def is_label(name: str) -> bool:
    return bool(re.fullmatch(_LABEL, label(name)))


def is_daemon(name: str, env: Environment) -> bool:
    """Whether it runs for the whole system. Any other label is taken for an agent of the user's."""
    return name in _SYSTEM_LABELS or any(env.exists(f"{folder}/{name}.plist") for folder in _DAEMONS)


def formula(name: str) -> str:
    if is_label(name) or re.fullmatch(_NOT_A_FORMULA, name):
        raise Declined(f"I have no offline command for that with {name} on a Mac.", "platform")
    return _FORMULAE.get(name, name)


def subcommand(action: str) -> ShellText:
    return ShellText(_SUBCOMMANDS[action])


def brew_action(action: str) -> str:
    if action == "reload":
        raise Declined("Homebrew can't reload a service. Ask to restart it.", "platform")
    return {"enable": "start", "disable": "stop"}.get(action, action)
