"""Options in a request's query."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request

from feedhorn.errors import BadInput
from feedhorn.tasks.base import Options, OptionsT


def parse_query(options: type[OptionsT], pairs: Sequence[tuple[str, str]]) -> OptionsT:
    if len(given := dict(pairs)) < len(pairs):
        raise BadInput("An option is given twice. Give each once.")
    return options.parse(given)


async def no_options(request: Request) -> None:
    if request.query_params:
        raise BadInput(f"There is no option {next(iter(request.query_params))!r}; this route takes none.")


def parameters(options: type[Options]) -> list[dict[str, Any]]:
    """For OpenAPI."""
    schema = options.model_json_schema()
    required = schema.get("required", ())
    return [
        {
            "name": name,
            "in": "query",
            "required": name in required,
            "description": field["description"],
            "schema": field,
        }
        for name, field in schema["properties"].items()
    ]
