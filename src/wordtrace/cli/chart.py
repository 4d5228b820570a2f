"""The commands that draw."""

import inspect
from pathlib import Path
from typing import Any

import click

from wordtrace import charts


@click.command(epilog=f"NAME is one of: {', '.join(charts.FIGURES)}.")
@click.argument("name", metavar="NAME", type=click.Choice(list(charts.FIGURES)))
@click.argument("named_words", metavar="[WORD]...", nargs=-1)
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
@click.option("--property", "properties", multiple=True, help="For probes: NORM.PROPERTY.")
@click.option("--top", type=click.IntRange(1), help="For changes: how many words. Default: 15.")
@click.option("--benchmark", help="Default: the first with scored pairs.")
@click.option("--baseline", help="human, own_final, reference_final, glove, and so on.")
@click.option("--metric", help="ktcos (the default), or another of the table `metrics`.")
@click.option("--x", type=click.Choice(["step", "tokens"]), help="The x axis. Default: step.")
@click.option(
    "--step", type=int, help="For agreement, projection and word_map. Default: the final step."
)
@click.option(
    "--by",
    help="group for settling, section for analogies, word for bias, "
    "frequency for changes, seed for acquisition.",
)
@click.option("--color", help="For word_map: group, settled, change, age or NORM.PROPERTY.")
@click.option("--measure", help="One column of geometry, alignment or probes.")
@click.option("--test", help="One bias test.")
@click.option("--groups/--no-groups", default=None, help="Draw a group of seeds as its mean.")
def chart(name: str, named_words: tuple[str, ...], output: Path, **options: Any) -> None:
    """Write one figure to a file, as in `wordtrace chart word bank -o bank.svg`."""
    from wordtrace.charts.saving import check_ending

    check_ending(output)
    figure = getattr(charts, name)
    options["words"] = (*named_words, *options["words"])
    given = {option: value for option, value in options.items() if value not in (None, ())}
    if name == "word":
        given.setdefault("words", ())
    flags = {parameter.name: parameter.opts[-1] for parameter in chart.params}
    known = [option for option in inspect.signature(figure).parameters if option in options]
    if unknown := [flags[option] for option in given if option not in known]:
        takes = ", ".join(flags[option] for option in known)
        raise click.UsageError(f"The chart {name} takes {takes}, but not {', '.join(unknown)}.")
    click.echo(charts.save(figure(**given), output))


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free port.")
@click.option("--no-browser", is_flag=True, help="Print the address, and open nothing.")
def explore(port: int, no_browser: bool) -> None:
    """Look up any word or pair in a browser. Only this machine can reach it."""
    from wordtrace.base.folder import find_study
    from wordtrace.report.server import serving

    with serving(find_study(), port) as server:
        address = f"http://{server.host}:{server.port}/"
        click.echo(address)
        click.echo("Press Ctrl+C to stop.", err=True)
        if not no_browser:
            click.launch(address)
        server.serve_forever()


COMMANDS = [chart, explore]
