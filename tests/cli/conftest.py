from types import SimpleNamespace

import pytest

from outlier_db.cli import main


@pytest.fixture
def command(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, error=printed.err)

    return run
