"""A command and its help: ``--help`` has the everyday flags, and ``--help-all`` has them all."""

import inspect
from collections.abc import Callable, Collection, Sequence

import click

from occamkit.cli.flags import HeadedOption, parameters_of
from occamkit.keywords import Heading

_MOST_UNGROUPED = 12  # So few flags are all shown, in one list.
_ALWAYS = ("--json", "--explain", "--html")


class Command(click.Command):
    """``everyday`` are the flags that the short help shows, besides the common ones."""

    def __init__(
        self,
        name: str,
        function: Callable[..., None],
        examples: Sequence[str],
        everyday: Collection[str],
    ) -> None:
        parameters = parameters_of(function)
        self.flags = [each for each in parameters if isinstance(each, HeadedOption)]
        self.examples = examples
        self.everyday = [
            each
            for each in self.flags
            if len(self.flags) <= _MOST_UNGROUPED
            or each.heading == Heading.COMMON
            or each.opts[0] in (*_ALWAYS, *everyday)
        ]
        help_all = click.Option(
            ["--help-all"],
            is_flag=True,
            default=False,
            is_eager=True,
            expose_value=False,
            callback=self._show_all,
        )
        super().__init__(
            name, callback=function, params=[*parameters, help_all], help=inspect.getdoc(function)
        )

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self._write(ctx, formatter, self.everyday)
        if others := len(self.flags) - len(self.everyday):
            formatter.write_paragraph()
            formatter.write_text(f"--help-all lists {others} more flags.")

    def _show_all(self, ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
        if wanted:
            formatter = ctx.make_formatter()
            self._write(ctx, formatter, self.flags)
            print(formatter.getvalue(), end="")
            ctx.exit()

    def _write(
        self, ctx: click.Context, formatter: click.HelpFormatter, flags: Sequence[HeadedOption]
    ) -> None:
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        sections: dict[str, Sequence[click.Parameter]] = {
            "Arguments": [each for each in self.params if isinstance(each, click.Argument)]
        }
        if len(flags) <= _MOST_UNGROUPED:
            sections["Options"] = flags
        else:
            sections |= {name: [each for each in flags if each.heading == name] for name in Heading}
        for heading, parameters in sections.items():
            if records := [record for each in parameters if (record := each.get_help_record(ctx))]:
                with formatter.section(heading):
                    formatter.write_dl(records)
        with formatter.section("Example" if len(self.examples) == 1 else "Examples"):
            for example in self.examples:  # Not wrapped, so that it can be pasted.
                formatter.write(f"  {ctx.command_path} {example}".rstrip() + "\n")
