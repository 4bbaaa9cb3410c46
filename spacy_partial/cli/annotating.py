"""The command that starts the annotation page."""

COMMANDS: list = []
