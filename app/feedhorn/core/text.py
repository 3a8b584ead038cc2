"""Text that users wrote."""


def one_line(text: str) -> str:
    """The text with single spaces, and without characters that steer a terminal or the direction of writing."""
    return " ".join("".join(char for char in text if char.isprintable() or char.isspace()).split())
