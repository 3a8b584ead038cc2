"""Running the commands on files."""

from pathlib import Path

from click.testing import CliRunner

from feedhorn.cli import main
from feedhorn_training.cli import main as training_main


def feedhorn(*arguments, status=0):
    return _run(main, arguments, status)


def feedhorn_train(*arguments, status=0):
    return _run(training_main, arguments, status)


def _run(command, arguments, status):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write(files, prefix=""):
    for name, content in files.items():
        Path(prefix, name).parent.mkdir(parents=True, exist_ok=True)
        Path(prefix, name).write_bytes(content)
