"""The commands that read the results."""

import sys
from pathlib import Path

import click

from wordtrace.base.folder import find_study


@click.command()
@click.argument("query", required=False)
@click.option("-f", "--file", type=click.Path(path_type=Path), help="Read the query from a file.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "parquet"]),
    help="Default: the ending of --output, or else table.",
)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Write to this file.")
def sql(query: str | None, file: Path | None, form: str | None, output: Path | None) -> None:
    """Query the tables, with the SQL functions.

    QUERY is SQL, or a .sql file. Without it, or with -, the query is read from standard input.
    """
    from wordtrace.results.querying import read_query, write_result

    if query and file:
        raise click.UsageError("Give a query or --file, not both.")
    if not query and not file and sys.stdin.isatty():
        raise click.UsageError("Give a query, as in: wordtrace sql 'show tables'")
    write_result(find_study(), read_query(query, file), form, output)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--embeddings", is_flag=True, help="Include the vectors, and vector().")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def export(file: Path, embeddings: bool, force: bool) -> None:
    """Write the results to one FILE.duckdb, for plain DuckDB."""
    from wordtrace.results import exporting

    click.echo(exporting.export(".", file, embeddings=embeddings, force=force))


COMMANDS = [sql, export]
