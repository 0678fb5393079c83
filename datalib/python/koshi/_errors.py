"""The solver's errors and warnings. The text of each is the solver's own message."""


class Error(Exception):
    """Any failure of the solver."""


class InputError(Error, ValueError):
    """The model or the call is wrong, or past a stated limit."""


class OutOfMemory(Error, MemoryError):
    """Memory ran out."""


class DeviceError(Error):
    """The GPU failed, or cannot be had."""


class FileError(Error, OSError):
    """A file could not be written."""


class DivergedError(Error, ArithmeticError):
    """The fields blew up, or no curve could be fitted."""


class Interrupted(Error):
    """The progress function cancelled the run."""


class ModelWarning(UserWarning):
    """Something in the model or its results may mislead."""


BY_STATUS = dict(enumerate([InputError, OutOfMemory, DeviceError, FileError, DivergedError, Interrupted], start=1))
