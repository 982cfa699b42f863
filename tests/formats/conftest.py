import pytest


@pytest.fixture(params=["in process", "on Spark"])
def session(request):
    """Spark, or None for the in-process path."""
    return request.getfixturevalue("spark") if request.param == "on Spark" else None


@pytest.fixture
def rows_of(session):
    """Read a source as a sorted list of tuples, on either path."""

    def read(source, *columns):
        if session:
            return sorted(map(tuple, source.read_on_spark(session, columns).collect()), key=repr)
        return sorted((tuple(row.values()) for row in source.read(columns).to_pylist()), key=repr)

    return read
