"""A program that isn't installed, and whose package is known."""

from ai_cli.translation.fixes.failed_command import FailedCommand, Fix


def fix(case: FailedCommand) -> Fix | None:
    for call in case.unfound():
        if install := installation(call.program, case):
            return Fix(case.preceding(call, install), f"{call.program} is not installed")
    return None


def installation(program: str, case: FailedCommand) -> str | None:
    from ai_cli.translation.generator.programs import install_command, is_program

    if is_program(program, case.place):  # an administrator's, off this user's PATH
        return None
    return install_command(program, case.place)


def advice(case: FailedCommand) -> str | None:
    """Says how to install a missing program whose package is not known."""
    from ai_cli.translation.generator.programs import how_to_install

    names = (call.program for call in case.unfound())
    return next((f"{name} is not installed; {how_to_install(name, case.place)}" for name in names), None)
