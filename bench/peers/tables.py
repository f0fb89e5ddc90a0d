"""Reading a table with pandas."""

from job import Job


def with_pandas(path: str) -> Job:
    """Read a CSV file with the default settings."""
    import pandas  # only this race needs it

    def run() -> None:
        pandas.read_csv(path)

    return run
