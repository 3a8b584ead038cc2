"""Cleans text that users wrote, for display."""


def one_line(text: str) -> str:
    """Collapse whitespace, and drop control characters such as terminal escapes and bidirectional overrides."""
    return " ".join("".join(char for char in text if char.isprintable() or char.isspace()).split())
