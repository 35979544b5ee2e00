"""The one error that is the user's to fix."""

import errno

from pydantic import ValidationError


class InputError(Exception):
    """Bad input. The message is a whole sentence that names the cause, and is shown as it is."""


class HeldError(InputError):
    """Another program has the file open."""


class MissingDataError(InputError):
    """The data is not where the project says."""


class UnlabelledError(InputError):
    """The data has no labels, and the user has not said what to learn without them."""


class ChangedDataError(InputError):
    """The data no longer holds the samples that a run had."""


def explain(error: BaseException) -> str:
    """One sentence for a person, whatever went wrong."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"])
        reason = first["msg"].removeprefix("Value error, ")
        return f"{place}: {reason}" if place else reason
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Try a smaller batch, network or image size."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The disk is full. Free some space and try again."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"Something went wrong inside Convas ({type(error).__name__}: {error})."
