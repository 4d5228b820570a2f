"""The command line: a thin skin on the library. Each command imports only what it needs."""

import logging
from typing import Any

import click

from wordtrace.base.startup import collect_rarely
from wordtrace.cli import chart, diff, results, store, study
from wordtrace.errors import WordtraceError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        collect_rarely()
        logger = logging.getLogger("wordtrace")
        logger.handlers, logger.propagate = [logging.StreamHandler()], False
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (WordtraceError, OSError) as error:
            raise click.ClickException(str(error)) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wordtrace")
def main() -> None:
    """Trace when and how a language model learns what words mean.

    All but init and diff act on the study in the current folder.
    """


for module in (study, diff, store, results, chart):
    for command in module.COMMANDS:
        main.add_command(command)
