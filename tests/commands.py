"""Running the `feedhorn` command on files."""

from pathlib import Path

from click.testing import CliRunner

from feedhorn.cli import main


def feedhorn(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write(files, prefix=""):
    for name, content in files.items():
        Path(prefix, name).parent.mkdir(parents=True, exist_ok=True)
        Path(prefix, name).write_bytes(content)
