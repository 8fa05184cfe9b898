"""The cache of the undo entries' sizes."""

from pathlib import Path

from ai_cli.undo.size_cache import read_sizes


def test_version_1():
    assert read_sizes(str(Path(__file__).with_name("sizes-1"))) == {"01798767135933167074-17151": 6}
