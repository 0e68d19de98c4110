import itertools

import pytest


@pytest.fixture
def save(tmp_path):
    """save(PART, ...) writes the parts, which are chunks, bytes or text, and gives the path."""
    numbers = itertools.count()

    def write(*parts, name=None):
        path = tmp_path / (name or f"input{next(numbers)}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(p.encode() if isinstance(p, str) else bytes(p) for p in parts))
        return path
    return write


@pytest.fixture
def stacks(ijen):
    """stacks(FILE, OPTION...) gives the collapsed output as a dictionary."""
    def convert(*arguments, **options):
        lines = ijen("convert", *arguments, "-o", "collapsed", **options).stdout.split("\n")[:-1]
        found = {stack: float(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
        assert len(found) == len(lines)
        return found
    return convert
