"""Flags for Typer, made from the keywords that are marked as flags."""

from collections.abc import Callable, Collection, Sequence
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from occamkit.cli.help import GroupedHelp
from occamkit.cli.output import say
from occamkit.keywords import Flag, Heading

_Command = TypeVar("_Command", bound=Callable[..., None])

_JSON = "Print one JSON object instead of text."
Json = Annotated[bool, typer.Option("--json", help=_JSON, rich_help_panel=Heading.OUTPUT)]
Page = Annotated[Path | None, Flag("Also write a page to share.", "FILE", under=Heading.OUTPUT)]
_LABELS = "Labels in a file of their own, such as a sheet from occamkit label."
Labels = Annotated[Path | None, Flag(_LABELS, "SHEET", under=Heading.TABLE)]
_PEOPLE = "People's marks on a random few rows. The table's own are then a judge's."
People = Annotated[Path | None, Flag(_PEOPLE, "SHEET", under=Heading.TABLE)]
Table = Annotated[Path, typer.Argument(metavar="TABLE", help="A row per example; - is stdin.")]
Tables = Annotated[
    list[Path],
    typer.Argument(
        metavar="TABLE", help="Files or folders of tables (for select, also logs); - is stdin."
    ),
]


def flags_of(
    holder: Callable[..., Any], *only: str, without: Collection[str] = ()
) -> list[Parameter]:
    """The flags among a function's keywords, or a record's fields with the inherited ones last."""
    found = [
        each
        for name, each in signature(holder).parameters.items()
        if _marker(each) and name in (only or [name]) and name not in without
    ]
    return sorted(found, key=lambda each: each.name not in holder.__annotations__)


def takes(
    before: Sequence[Parameter] = (), after: Sequence[Parameter] = ()
) -> Callable[[_Command], _Command]:
    """Gives a command these flags around its own. Its last parameter, ``**``, receives them."""

    def decorate(command: _Command) -> _Command:
        *own, _ = signature(command).parameters.values()
        _set_parameters(command, [*before, *own, *after])
        return command

    return decorate


def add_commands(app: typer.Typer, *commands: Callable[..., None]) -> None:
    for command in commands:
        _set_parameters(command, list(map(_for_typer, signature(command).parameters.values())))
        app.command(cls=GroupedHelp)(command)


def _set_parameters(command: Any, parameters: Sequence[Parameter]) -> None:
    named = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters]
    command.__signature__ = signature(command).replace(parameters=named)
    command.__annotations__ = {each.name: each.annotation for each in named}


def _marker(parameter: Parameter) -> object:
    return getattr(parameter.annotation, "__metadata__", [None])[0]


def _for_typer(parameter: Parameter) -> Parameter:
    flag = _marker(parameter)
    if not isinstance(flag, Flag):
        return parameter
    kind = flag.typed or parameter.annotation.__origin__
    name = parameter.name.replace("_", "-")
    default = None if parameter.default == () else parameter.default
    # Left to itself, Typer would give every switch a second spelling, with --no.
    spelling = [f"--{name}"] if kind != bool | None else []
    callback = _doubt_delta if name == "delta" else None
    declared = typer.Option(
        *spelling,
        metavar=flag.metavar,
        help=flag.help,
        callback=callback,
        rich_help_panel=flag.under,
    )
    return parameter.replace(annotation=Annotated[kind, declared], default=default)


def _doubt_delta(delta: float) -> float:
    if 0.5 < delta < 1:
        say(f"--delta is the chance of failure. For {delta:.4g} confidence, write {1 - delta:.4g}.")
    return delta
