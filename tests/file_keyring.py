"""A keyring in a file, which the real library loads through PYTHON_KEYRING_BACKEND."""

import os
from pathlib import Path

from keyring.backend import KeyringBackend

SETTINGS = {"PYTHON_KEYRING_BACKEND": "file_keyring.FileKeyring", "PYTHONPATH": os.path.dirname(__file__)}


def entry(username, service="ai-cli"):
    return Path.home() / f"keyring-{service}-{username}"


class FileKeyring(KeyringBackend):
    priority = 0

    def get_password(self, service, username):
        return entry(username, service).read_text() if entry(username, service).exists() else None

    def set_password(self, service, username, password):
        entry(username, service).write_text(password)

    def delete_password(self, service, username):
        entry(username, service).unlink()
