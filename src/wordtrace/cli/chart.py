"""The commands that draw."""

import inspect
from pathlib import Path
from typing import Any

import click

from wordtrace import charts


@click.command(epilog=f"NAME is one of: {', '.join(charts.FIGURES)}.")
@click.argument("name", metavar="NAME", type=click.Choice(list(charts.FIGURES)))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write: .svg, .png, .pdf or .html.",
)
@click.option("--model", "models", multiple=True, help="Only this model. Can be repeated.")
@click.option("--word", "words", multiple=True, help="Only this word. Can be repeated.")
@click.option("--pair", "pairs", nargs=2, multiple=True, metavar="A B", help="Can be repeated.")
@click.option("--benchmark", help="Default: the first with scored pairs.")
@click.option("--baseline", help="human, own_final, reference_final, glove, and so on.")
@click.option("--metric", help="ktcos (the default), ktkt or ktstd.")
@click.option("--x", type=click.Choice(["step", "tokens"]), help="The x axis. Default: step.")
@click.option("--step", type=int, help="For agreement. Default: the final step.")
@click.option("--by", help="group for settling, section for analogies, word for bias.")
@click.option("--measure", help="One column of geometry or alignment.")
@click.option("--test", help="One bias test.")
@click.option("--groups/--no-groups", default=None, help="Draw a group of seeds as its mean.")
def chart(name: str, output: Path, **options: Any) -> None:
    """Write one figure to a file."""
    from wordtrace.charts.saving import check_ending

    check_ending(output)
    figure = getattr(charts, name)
    given = {option: value for option, value in options.items() if value not in (None, ())}
    flags = {parameter.name: parameter.opts[-1] for parameter in chart.params}
    known = [option for option in inspect.signature(figure).parameters if option in options]
    if unknown := [flags[option] for option in given if option not in known]:
        takes = ", ".join(flags[option] for option in known)
        raise click.UsageError(f"The chart {name} takes {takes}, but not {', '.join(unknown)}.")
    click.echo(charts.save(figure(**given), output))


COMMANDS = [chart]
