"""A command's parameters for Click, made from the keywords that are marked as flags."""

from collections.abc import Callable, Collection, Sequence
from inspect import Parameter, signature
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

import click

from occamkit.cli.output import say
from occamkit.keywords import Flag, Heading

_Command = TypeVar("_Command", bound=Callable[..., None])


class Argument(NamedTuple):
    """Marks a parameter that is given by its place, without a flag."""

    metavar: str
    help: str


_JSON = "Print one JSON object instead of text."
Json = Annotated[bool, Flag(_JSON, under=Heading.OUTPUT, spelled="--json")]
Explain = Annotated[bool, Flag("List every assumption in full.", under=Heading.OUTPUT)]
Page = Annotated[Path | None, Flag("Also write a page to share.", "FILE", under=Heading.OUTPUT)]
_LABELS = "Labels in a file of their own, such as a sheet from occamkit label."
Labels = Annotated[Path | None, Flag(_LABELS, "SHEET", under=Heading.TABLE)]
_PEOPLE = "People's marks on a random few rows. The table's own are then a judge's."
People = Annotated[Path | None, Flag(_PEOPLE, "SHEET", under=Heading.TABLE)]
Table = Annotated[Path, Argument("TABLE", "A row per example; - is stdin.")]
_TABLES = "Files or folders of tables (for select, also logs); - is stdin."
Tables = Annotated[list[Path], Argument("TABLE...", _TABLES)]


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

    def decorate(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        named = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*before, *own, *after)]
        command.__signature__ = signature(command).replace(parameters=named)
        return command

    return decorate


class HeadedOption(click.Option):
    heading = Heading.RUNNING


class DescribedArgument(click.Argument):
    description = ""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        shown = f"  [default: {self.default}]" if isinstance(self.default, str) else ""
        return self.human_readable_name.strip("[]"), self.description + shown


def parameters_of(command: Callable[..., None]) -> list[click.Parameter]:
    return [
        _option(each, marker) if isinstance(marker := _marker(each), Flag) else _argument(each)
        for each in signature(command).parameters.values()
    ]


def _marker(parameter: Parameter) -> Any:
    return getattr(parameter.annotation, "__metadata__", [None])[0]


def _argument(parameter: Parameter) -> DescribedArgument:
    marker = _marker(parameter)
    kind, is_list = _kind(parameter.annotation.__origin__)
    argument = DescribedArgument(
        [parameter.name],
        type=kind,
        nargs=-1 if is_list else 1,
        metavar=marker.metavar,
        callback=_as_list if is_list else None,
        **_default(parameter),
    )
    argument.description = marker.help
    return argument


def _option(parameter: Parameter, flag: Flag) -> HeadedOption:
    declared = flag.typed or parameter.annotation.__origin__
    kind, is_list = _kind(declared)
    name = parameter.name.replace("_", "-")
    spelling = flag.spelled or f"--{name}"
    if declared == bool | None:
        spelling += f"/--no-{name}"
    settings = _default(parameter)
    if kind is bool:
        settings["is_flag"] = True
    else:
        settings |= {"type": kind, "multiple": is_list, "show_default": True}
    if is_list:
        settings["callback"] = _as_list
    elif name == "delta":
        settings["callback"] = _doubt_delta
    option = HeadedOption(
        [spelling, parameter.name], metavar=flag.metavar, help=flag.help, **settings
    )
    option.heading = flag.under
    return option


def _kind(declared: Any) -> tuple[Any, bool]:
    """The type of one value, and whether several may be given."""
    if get_origin(declared) is UnionType:
        declared = get_args(declared)[0]  # The other is None.
    is_list = get_origin(declared) is list
    if is_list:
        (declared,) = get_args(declared)
    # Whoever opens a file says why it cannot be read.
    return click.Path(readable=False, path_type=Path) if declared is Path else declared, is_list


def _default(parameter: Parameter) -> dict[str, Any]:
    if parameter.default is parameter.empty:
        return {"required": True}
    return {"required": False, "default": None if parameter.default == () else parameter.default}


def _as_list(_: click.Context, __: click.Parameter, values: Any) -> list[Any] | None:
    return list(values) if values else None


def _doubt_delta(_: click.Context, __: click.Parameter, delta: float) -> float:
    if 0.5 < delta < 1:
        say(f"--delta is the chance of failure. For {delta:.4g} confidence, write {1 - delta:.4g}.")
    return delta
