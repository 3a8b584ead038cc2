"""Parses a request's query into options, with Starlette's parser and pydantic's validation.

FastAPI's own `Query()` models silently accept a repeated option, and more than double the CPU time of routing.
"""

from functools import lru_cache
from typing import Any, cast

from fastapi import Depends, Request
from starlette.datastructures import QueryParams

from feedhorn.errors import BadInput
from feedhorn.tasks.base import Options

REPEATABLE = ("url",)


def parse_query[OptionsT: Options](
    request: Request, options: type[OptionsT], besides: tuple[str, ...] = ()
) -> OptionsT:
    """Return the request's options, ignoring the parameters in `besides`, which the caller reads itself."""
    return cast(OptionsT, _parse(options, request.scope["query_string"], besides))


@lru_cache(256)  # options are frozen, and a client sends the same ones again and again
def _parse(options: type[Options], query: bytes, besides: tuple[str, ...]) -> Options:
    given: dict[str, str] = {}
    for name, value in QueryParams(query).multi_items():
        if name in given and name not in REPEATABLE:
            raise BadInput(f"The option {name[:80]!r} is given twice. Give each option once.")
        given[name] = value
    return options.parse({name: value for name, value in given.items() if name not in besides})


async def no_options(request: Request) -> None:
    """Refuse a request that has any query parameter."""
    if request.scope["query_string"] and request.query_params:
        name = next(iter(request.query_params))
        raise BadInput(f"There is no option {name!r}; this route takes none.")


NO_OPTIONS = [Depends(no_options)]  # the dependencies of a route that takes no query


def openapi_parameters(options: type[Options]) -> list[dict[str, Any]]:
    """Describe each option as an OpenAPI query parameter."""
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
