"""What a pattern can declare about itself, so that no code needs to know it by its id."""

# `traits = […]`: what is true of the pattern's output or of its wording.
TRAITS: tuple[str, ...] = ()

# `role = "…"`: the one shipped pattern that the mapper uses where a request implies a step.
ROLES: tuple[str, ...] = ()
