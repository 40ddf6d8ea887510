"""``--require-each`` may stand without a requirement, even before the name of a table."""

import re
from collections.abc import Sequence

from occamkit.keywords import ALL_REQUIRED

_LIKE_A_REQUIREMENT = re.compile(r"[<>≤≥]|^\w[\w -]*=+ *[\d.]+%?$")


def with_bare_flags(arguments: Sequence[str]) -> list[str]:
    return [
        f"{word}={ALL_REQUIRED}"
        if word == "--require-each" and not _LIKE_A_REQUIREMENT.search(following)
        else word
        for word, following in zip(arguments, [*arguments[1:], ""], strict=False)
    ]
