"""Plain ``--help``, with a long list of flags divided under headings."""

from typing import Any

from typer.core import TyperCommand, TyperOption

from occamkit.keywords import Heading

_MOST_UNGROUPED = 8  # Flags, apart from --help itself.


class GroupedHelp(TyperCommand):
    """Typer keeps each flag's ``rich_help_panel``, but itself shows those only in rich help."""

    # Their types are Click's in older Typers and private in newer ones, so they cannot be named.
    def format_options(self, ctx: Any, formatter: Any) -> None:
        if sum(isinstance(each, TyperOption) for each in self.params) <= _MOST_UNGROUPED:
            super().format_options(ctx, formatter)
            return
        sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", *Heading)}
        for each in self.get_params(ctx):
            if record := each.get_help_record(ctx):
                is_flag = each.param_type_name == "option"
                panel = getattr(each, "rich_help_panel", None) or Heading.RUNNING  # For --help.
                sections[panel if is_flag else "Arguments"].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
