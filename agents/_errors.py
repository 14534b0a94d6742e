"""Failures that are neither a wrong value nor a wrong type."""


class MissingExtra(ImportError):
    """An optional part of the project is not installed."""


class TrainingFailed(RuntimeError):
    """A run could not go on. Its last good checkpoint is as it was."""
