"""The risk classifier and the approval policy."""

from ai_cli.safety.risk.classifier import classify

__all__ = ["classify"]
