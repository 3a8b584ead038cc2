"""A card shows users' words as they were written."""

import pytest

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.card import write_card
from tests.support.scenes import BUNDLE


@pytest.mark.parametrize(
    ("description", "shown"),
    [
        ("# Fields\n\n---", r"\# Fields ---"),
        ("1. _a_ ~~b~~ &lt; snake_case", r"1\. \_a\_ \~\~b\~\~ \&lt; snake_case"),
        ("![a](b) <img src=c>", r"!\[a\](b) \<img src=c\>"),
        ("a\x1b[2J\x00\u202eb\x07", r"a\[2Jb"),
    ],
)
def test_a_description_is_neither_markup_nor_control_characters(tmp_path, description, shown):
    training = BUNDLE.manifest.training.model_copy(update={"recipe": "`<b>", "parameters": {"<i>": "\x1b<u>"}})
    manifest = BUNDLE.manifest.model_copy(update={"description": description, "training": training})
    write_card(Bundle(BUNDLE.directory, manifest), card := tmp_path / "card")
    lines = card.read_text("utf-8").splitlines()
    assert lines[2] == shown
    assert r"Recipe \`\<b\>: \<i\> \<u\>." in lines
    assert "| --- | --- | --- |" in lines
