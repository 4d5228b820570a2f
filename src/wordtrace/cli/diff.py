"""The command that compares two models, with no study."""

from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--top",
    type=click.IntRange(0),
    default=20,
    metavar="N",
    help="How many words to list, or 0 for all. Default: 20.",
)
@click.option("--format", "form", type=click.Choice(["table", "json"]), help="Default: table.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also draw the charts, in a .html, .svg, .png or .pdf file.",
)
@click.option(
    "--align",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="Whether to rotate A into B's frame. Default: auto, where held-out words call for it.",
)
@click.option("--tokenizer", help="A folder or repository, for a model that has no tokenizer.")
@click.option("--tensor", help="The embedding matrix, if its name is an unusual one.")
def diff(a: str, b: str, top: int, form: str | None, output: Path | None, **options: Any) -> None:
    """Rank the words that changed from A to B.

    Each is a hub repository (or REPOSITORY@REVISION), a checkpoint or a file of vectors. No study
    is needed.
    """
    from wordtrace.commands.diff import wording
    from wordtrace.commands.diff.comparing import compare

    if output:
        from wordtrace.charts.saving import check_ending, save

        check_ending(output)
    found = compare(a, b, top=top or None, **options)
    if form == "json":
        click.echo("\n".join(wording.findings(found)), err=True)
    click.echo(wording.as_json(found) if form == "json" else wording.as_text(found))
    if output:
        click.echo(f"Wrote {save(wording.as_chart(found), output)}", err=True)


COMMANDS = [diff]
