"""An undo entry's label of version 3, which has the line for `undo list`, beside those of version 2."""

import shutil
from pathlib import Path

from driving import cli


def test_both_are_listed(home):
    for sample in ("backups-2", "label-3"):
        shutil.copytree(Path(__file__).with_name(sample), home / "ai-cli/backups", dirs_exist_ok=True)
    listing = cli("undo", "list", env={"AI_CLI_BACKUP_DAYS": "36500"}).stdout
    assert ("1 renamed: a.txt \u2192 b.txt\n" in listing, "  1 file\n" in listing) == (True, True)
