"""A group of commands, of which only the one that runs is imported."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

import click

from occamkit.cli.help import Command
from occamkit.cli.importing import importing

_INTERRUPTED = 130  # What a shell reports for a program that SIGINT ended.


class Entry(NamedTuple):
    """A command is the function of its name in a ``module`` of this package.

    Each of the ``examples`` is what follows that name. ``everyday`` names the flags that the short
    help shows besides the common ones, with spaces between them.
    """

    module: str
    examples: list[str]
    everyday: str = ""


class Commands(click.Group):
    def __init__(self, entries: Mapping[str, "Entry | Commands"], **settings: Any) -> None:
        super().__init__(**settings)
        self.entries = entries

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.entries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        entry = self.entries.get(cmd_name)
        if not isinstance(entry, Entry):
            return entry
        with importing():
            module = import_module(f"occamkit.cli.{entry.module}")
        function = getattr(module, cmd_name.replace("-", "_"))
        return Command(cmd_name, function, entry.examples, entry.everyday.split())

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each with its whole first sentence, which Click would cut to one line."""
        summaries = []
        for name in self.entries:
            command = self.get_command(ctx, name)
            assert command is not None
            summaries.append((name, re.split(r"(?<=[.?])\s", command.help or "")[0]))
        with formatter.section("Commands"):
            formatter.write_dl(summaries)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.entries:
            from difflib import get_close_matches

            for near in get_close_matches(args[0], self.entries, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {near!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would exit with 1, which is a failed check.
            raise SystemExit(_INTERRUPTED) from None
