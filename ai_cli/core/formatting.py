"""Formats counts, sizes and lists of names for messages."""

from collections.abc import Sequence

ARROW = "\u2192"
OUTPUT_GAP = "\n[...]\n"  # stands for the middle of a long output


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_text(size: float) -> str:
    """Formats a size in bytes. Units are powers of 1024, as in `du -h`."""
    for unit in ("B", "KB", "MB", "GB"):
        if size < 1024:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:.1f} TB"


def some_of(names: Sequence[str], shown: int = 3) -> str:
    rest = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {rest:,} more" if rest > 0 else "")


def quoted_words(words: Sequence[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)
