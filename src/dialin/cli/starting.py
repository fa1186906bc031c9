"""The commands that begin a study: `init` and `app`."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import click

from dialin.cli import table_options as options
from dialin.cli.common import as_argument
from dialin.cli.signatures import Argument, Option
from dialin.errors import Invalid
from dialin.files import write_file


def init(
    context: click.Context,
    file: Annotated[Path, Argument(metavar="FILE", help="A name that ends in .toml.")],
    source: Annotated[
        Path | None,
        Option("--from", metavar="SOURCE", help="A table, or a .css, .html, .js or .frag preview."),
    ] = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    target: options.Target = None,
    track: options.Track = None,
    ignore: options.Ignore = None,
    setting: options.Setting = None,
    constraint: options.Constraint = None,
    ranges: options.Ranges = None,
    steps: options.Steps = None,
    category: options.Category = None,
    values: options.Values = None,
    mixture: options.Mixture = True,
    choose: options.Choose = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
) -> None:
    """Write a study file: a commented example, or one made from a table or a preview."""
    from dialin.workbench import PREVIEW_SUFFIXES, create_from_preview, create_from_table

    if file.suffix.lower() != ".toml":
        raise Invalid(f"A study file's name ends in .toml; got {file}. Try: dialin init {file.stem}.toml")
    name = as_argument(file)
    if source is not None and source.suffix.lower() not in PREVIEW_SUFFIXES:
        inferred = options.inferred_from(source, context.params)
        create_from_table(file, inferred)
        print(
            f"{options.description(inferred)}\n\nWrote {file}, and stored the rows. Then:\n"
            f"  dialin suggest {name} -n 4 --out next{inferred.template.suffix}    for the next rows\n"
            f"  dialin import {name} next{inferred.template.suffix}    once they have results"
        )
        return
    options.refuse_any(context.params, source)
    if source is not None:
        from dialin.display import described

        space = create_from_preview(file, source).space
        print(*(f"  {each}: {described(space[each])}" for each in space.names), sep="\n")
        print(f"Wrote {file}. Check its ranges, then: dialin serve {name}")
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    template = files("dialin.cli").joinpath("template.toml").read_bytes()
    write_file(file, template, refusal="already exists. Edit it, or choose another name.")
    print(
        f"Wrote {file}. Put in your goal and parameters, then:\n"
        f"  dialin ask {name}      to answer here\n"
        f"  dialin serve {name}    to answer in a browser\n"
        "To begin from a spreadsheet, a style sheet or a shader, add --from FILE, or run: dialin app"
    )


def app(
    folder: Annotated[
        Path, Argument(metavar="[FOLDER]", help="Where the studies are kept; by default, here.")
    ] = Path(),
    port: Annotated[
        int | None, Option("--port", metavar="N", help="By default 8000, or any if that is taken.")
    ] = None,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Open the workbench: begin and run studies in your browser."""
    os.environ.setdefault("MPLBACKEND", "agg")  # previews draw in threads, where no window can open
    from dialin.cli.serving import open_browser
    from dialin.workbench.server import Workbench

    workbench = Workbench(folder, host, port)
    workbench.announce()
    if browser:
        open_browser(workbench.link)
    workbench.run()
