"""The commands that show and free what is stored."""

import click

COMMANDS: list[click.Command] = []
