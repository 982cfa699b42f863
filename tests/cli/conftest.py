from typing import NamedTuple

import pytest

from patmine_dist.cli.app import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [line.split("\t") for line in self.out.splitlines()[1:]]


@pytest.fixture
def patmine(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in a folder that holds `baskets.dat`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("patmine_dist.cli.job.running_session", lambda: None)  # that of other tests
    (tmp_path / "baskets.dat").write_text("1 2\n1 2 3\n\n1\n4\n")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return Run(stop.value.code, *capsys.readouterr())

    return run
