"""Starts the command line. It imports next to nothing first, so that Ctrl-C is quiet at once."""

import sys


def main() -> None:
    try:
        from occamkit import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
