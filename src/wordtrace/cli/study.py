"""The commands that make a study and bring it up to date."""

from pathlib import Path

import click

from wordtrace.commands.presets import PRESETS

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the per-checkpoint work on this Dask cluster."
)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--preset", type=click.Choice(PRESETS), default="demo", show_default=True)
def init(folder: Path, preset: str) -> None:
    """Write a new study into DIR."""
    from wordtrace.commands import presets

    root = presets.init(folder, preset)
    click.echo(f"Wrote {root / 'study.yml'}. Next, in that folder: wordtrace run")


@click.command()
@scheduler_option
def run(scheduler: str | None) -> None:
    """Ingest, build and report, then print the main numbers."""
    from wordtrace.commands import pipeline

    pipeline.run(scheduler=scheduler)


@click.command()
@scheduler_option
def ingest(scheduler: str | None) -> None:
    """Fetch the rows that the study lacks."""
    from wordtrace.commands import pipeline

    pipeline.ingest(scheduler=scheduler).check()


@click.command()
@scheduler_option
@click.option("--full-refresh", is_flag=True, help="Compute everything again.")
def build(scheduler: str | None, full_refresh: bool) -> None:
    """Build the marts with dbt, and publish them."""
    from wordtrace.commands import pipeline

    pipeline.build(scheduler=scheduler, full_refresh=full_refresh)


@click.command()
def report() -> None:
    """Write report.html, and print the main numbers."""
    from wordtrace.commands import pipeline

    pipeline.report()


@click.command()
def status() -> None:
    """Show what is stored, missing, suspect, stale or to fetch."""
    from wordtrace.commands import status

    click.echo(status.status())


COMMANDS = [init, run, ingest, build, report, status]
