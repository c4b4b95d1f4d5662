class GradbeamError(RuntimeError):
    """A job or a model has failed."""


class UsageError(GradbeamError, ValueError):
    """The settings or the data do not suit the job or the model."""
