"""How the batch commands run their jobs."""

from contextlib import AbstractContextManager


def batch(call: object, workers: int | None, cluster: str | None) -> AbstractContextManager[None]:
    """The same `call` resumes an interrupted run, as far as the files read in this block allow."""
    from foveate.core.jobs import Setting, running
    from foveate.core.journal import Journal

    return running(Setting(workers, cluster, may_spawn=True, journal=Journal(call)))
