"""What the library's statuses and notes become."""


class Error(Exception):
    """Bad data, or a run that could not finish. The base of tenon's other errors."""

    __module__ = "tenon"


class UsageError(Error, ValueError):
    """A wrong call: an unknown option, value or column."""

    __module__ = "tenon"


class CheckError(Error):
    """The data failed `validate` or `require_match`."""

    __module__ = "tenon"


class Note(UserWarning):
    """A remark that the command would print, such as the key that was assumed."""

    __module__ = "tenon"
