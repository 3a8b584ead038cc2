"""The ASGI layers that a request passes before the router."""
