"""The commands, gathered into one program."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from keyword import iskeyword
from typing import Annotated

import typer

from scriptgap.cli.common import BAD_INPUT, INCOMPLETE, Command, print_lines
from scriptgap.errors import RunStopped, ScriptgapError, log
from scriptgap.version import __version__

# Each is a module beside this one, with a function `command` or a Typer `app`.
COMMANDS = (
    "demo",
    "run",
    "study",
    "score",
    "report",
    "check",
    "export",
    "import",
    "language",
    "generate",
    "audit",
    "convert",
    "transliterate",
    "review",
)
_SCORING = ("score", "report", "check", "export")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"scriptgap {__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Does a vision-language model get worse in another script of the same language?

    Exit status: 0 done, 1 a check failed or the audit found an error, 2 bad input,
    3 run incomplete.
    """
    # Scoring makes millions of records and no garbage, so looking for any would only cost time.
    # Asking a model does make garbage, and there the collector merely runs less often.
    usual = gc.get_threshold()
    gc.set_threshold(0 if context.invoked_subcommand in _SCORING else 50_000)
    context.call_on_close(lambda: gc.set_threshold(*usual))
    # A call or a picture gives up Python's lock dozens of times. At the usual interval of 5 ms,
    # its thread would spend longer waiting for a busy one than working.
    context.call_on_close(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(0.000_5)


def build_app() -> typer.Typer:
    # Rich's help screens alone would take longer to load than --help may take.
    app = typer.Typer(
        callback=_root,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        add_completion=False,
        no_args_is_help=True,
    )
    for name in COMMANDS:
        module = import_module(f"scriptgap.cli.{name}{'_' * iskeyword(name)}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name, cls=getattr(module, "Parser", Command))(module.command)
    return app


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_lines([record.getMessage()], sys.stderr)


def run_app(arguments: Sequence[str] | None) -> None:
    # Python would spend a third of a second, at exit, collecting what the system frees anyway.
    atexit.register(gc.freeze)
    # The scripts that we print are in no legacy code page.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    notices = _Notices()
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    try:
        build_app()(arguments, prog_name="scriptgap")
    except (ScriptgapError, OSError) as error:
        print_lines([f"Error: {error}"], sys.stderr)
        sys.exit(INCOMPLETE if isinstance(error, RunStopped) else BAD_INPUT)
    finally:
        log.removeHandler(notices)
