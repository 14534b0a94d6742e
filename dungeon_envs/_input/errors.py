"""The user's mistakes. Libraries raise ValueError and TypeError too, and then the fault is ours."""


class InputError(ValueError):
    """A value, a file or some code of the user's cannot be used."""


class InputTypeError(TypeError):
    """The same, for something of the wrong type."""


class InputIndexError(InputError, IndexError):
    pass
