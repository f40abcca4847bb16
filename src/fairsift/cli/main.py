"""The `fairsift` command."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NoReturn

from fairsift import __version__
from fairsift.cli.usage import COMMANDS, explain_failure, help_text
from fairsift.common.processes import collect_garbage_seldom
from fairsift.errors import INTERRUPTED, InputError, suggestion

# For the command alone. By default MLflow reports usage to its makers, and tries an absent server for four minutes.
_MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. Settings are written as key=value; see `fairsift --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Without `arguments` it is the program itself, and may start a helper process."""
    try:
        return _launch(_parse(arguments), may_start_helper=arguments is None)
    except KeyboardInterrupt:
        status, line = INTERRUPTED, "Interrupted."
    except Exception as error:
        status, line = explain_failure(error)
    print(line, file=sys.stderr)
    return status


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="fairsift", add_help=False)
    parser.add_argument("command", nargs="?")
    parser.add_argument("words", nargs="*")
    for names in (("-h", "--help"), ("--version",), ("-m", "--multirun"), ("-c", "--cfg")):
        parser.add_argument(*names, action="store_true")
    parser.add_argument("-cd", "--config-dir")
    parser.add_argument("--port")
    return parser.parse_intermixed_args(arguments)


def _launch(options: argparse.Namespace, may_start_helper: bool) -> int:
    if options.version or options.help or not options.command:
        print(f"fairsift {__version__}" if options.version else help_text(options.command))
        return 0
    if options.command not in COMMANDS:
        raise InputError(f"There is no command {options.command!r}. {suggestion(options.command, COMMANDS)}")
    typed = [word for word in options.words if not (options.cfg and word == "job")]  # Hydra's users write `--cfg job`
    typed += [f"port={options.port}"] if options.port else []
    collect_garbage_seldom()
    os.environ.update(_MLFLOW_DEFAULTS | dict(os.environ))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show must not end the run
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as for Ctrl-C, so that the run gets marked
    is_tracked = COMMANDS[options.command].has_report and not options.cfg and "tracking.enabled=false" not in typed
    from fairsift.tracking.tracker import helper_process

    # The helper comes first, so that it imports MLflow while this process imports the rest.
    with helper_process() if may_start_helper and is_tracked else nullcontext():
        from fairsift.cli.launching import launch

        return launch(
            options.command, typed, multirun=options.multirun, config_dir=options.config_dir, show_config=options.cfg
        )
