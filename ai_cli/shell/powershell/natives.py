"""Programs that are called alike from any shell, so that a pattern needs no PowerShell form for them."""

# These are the same programs on Windows, where `find`, `sort` and `convert` are quite different ones.
_EVERYWHERE = """
    7z ai-cli aws az black bun bundle cargo cmake code composer conda ctest curl deno docker docker-compose
    dotnet eslint ffmpeg ffprobe gcloud gem gh git go gradle hatch helm hostname java javac jq kubectl magick
    make mvn mypy node npm npx nslookup openssl pandoc pdm php pip pip3 pipenv pipx pnpm podman poetry
    prettier pytest python python3 qpdf rg ruby ruff rustc rustup scp sftp sqlite3 ssh ssh-add ssh-keygen tar
    terraform tox tsc uv uvx whoami yarn yq
"""
_ON_UNIX = """
    apk apt apt-cache apt-get brew chgrp chmod chown dnf dpkg journalctl pacman rpm systemctl tmux yum zypper
"""


def is_same_on_windows(program: str) -> bool:
    return program in _EVERYWHERE.split()


def is_unix_tool(program: str) -> bool:
    """Whether it is a Unix program for which PowerShell has no cmdlet."""
    return program in _ON_UNIX.split()
