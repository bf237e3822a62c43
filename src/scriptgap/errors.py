"""The errors that users see as a message, never as a traceback, and the log of notices."""

import logging
from importlib import import_module
from types import ModuleType

log = logging.getLogger("scriptgap")


class ScriptgapError(Exception):
    """Something the user can act on; the message says what."""


class InputError(ScriptgapError):
    """A file, an argument or the installation cannot be used as it is."""


class RunStopped(ScriptgapError):
    """Asking further is pointless: a bad key, an unknown model, a spent quota, a full disk."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        # Imported here, since every command loads this file and few get so far.
        from scriptgap.installation import install_command

        command = install_command(extra)
        raise InputError(
            f"This needs {error.name}, which comes with the '{extra}' extra."
            + (f" To install it, run: {command}" if command else "")
        ) from error
