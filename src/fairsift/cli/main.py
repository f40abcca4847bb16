"""The `fairsift` command."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from fairsift import __version__
from fairsift.cli import usage
from fairsift.common.processes import collect_garbage_seldom
from fairsift.errors import BAD_INPUT, INTERRUPTED, InputError, suggestion


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. Settings are written as key=value; see `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    command = next((word for word in words if not word.startswith("-")), "")
    if not words or {"-h", "--help"} & set(words):
        print(usage.COMMANDS.get(command, usage.GENERAL), end="")
        return 0
    if "--version" in words:
        print(f"fairsift {__version__}")
        return 0
    collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show must not end the run
    # A scheduler's request to stop is handled as Ctrl-C is, so that the run gets marked.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if command not in usage.COMMANDS:
            raise InputError(f"There is no command {command!r}. {suggestion(command, usage.COMMANDS)}")
        words.remove(command)
        options = _parser(command).parse_intermixed_args(words)
        from fairsift.cli.launching import launch

        overrides = options.overrides + ([f"port={options.port}"] if options.port else [])
        return launch(command, overrides, options.multirun, options.config_dir, show_config=options.cfg is not None)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED


def _parser(command: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"fairsift {command}", add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir")
    parser.add_argument("-c", "--cfg", nargs="?", const="job", choices=["job"])
    parser.add_argument("--port", type=int)
    return parser
