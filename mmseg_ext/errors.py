class InputError(ValueError):
    """A file or setting that the user must mend. The message is one line: what is wrong, and what to do."""
