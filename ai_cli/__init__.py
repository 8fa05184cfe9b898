"""Plain English to shell commands, with their risk and an undo. What is not exported here is internal."""

from ai_cli.api import Judgement, assess, translate
from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Change, Coverage, NoAnswer, Proposal, Risk
from ai_cli.core.version import VERSION

__all__ = [
    "AiCliError",
    "Change",
    "Coverage",
    "Judgement",
    "NoAnswer",
    "Proposal",
    "Risk",
    "assess",
    "translate",
]
__version__ = VERSION
