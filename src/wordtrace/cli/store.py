"""The commands that show and free what is stored."""

import click


@click.group(invoke_without_command=True)
@click.pass_context
def store(context: click.Context) -> None:
    """List every stored run, with the line of study.yml that shows it."""
    if context.invoked_subcommand is None:
        from wordtrace.commands.store import list_runs

        click.echo(list_runs())


@store.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def prune(yes: bool) -> None:
    """Delete the stored runs that the study does not show."""
    from wordtrace.commands import store

    click.echo(store.prune(".", lambda question: yes or click.confirm(question)))


COMMANDS: list[click.Command] = [store]
