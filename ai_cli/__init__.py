"""Plain English to shell commands, with their risk and an undo. What is not exported here is internal."""

from ai_cli.api import Judgement, assess, translate
from ai_cli.errors import AiCliError
from ai_cli.records import Change, Coverage, NoAnswer, Proposal, Risk
from ai_cli.version import VERSION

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
