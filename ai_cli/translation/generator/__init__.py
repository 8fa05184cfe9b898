"""Asks a model for a command: the prompt, the reading of its reply, and the checks on it."""

from ai_cli.translation.generator.describing import describe
from ai_cli.translation.generator.examples import with_examples
from ai_cli.translation.generator.generation import Draft, Generated, Said, generate
from ai_cli.translation.generator.named_files import with_files
from ai_cli.translation.generator.prompt import Question

__all__ = ["Draft", "Generated", "Question", "Said", "describe", "generate", "with_examples", "with_files"]
