"""Where a request comes from, and where users reach this installation."""

from fastapi import Request


def own_url(request: Request) -> str:
    """With no slash at the end."""
    return str(request.app.state.config.public_url or request.base_url).rstrip("/")


def invitation_link(request: Request, secret: str) -> str:
    return f"{own_url(request)}/invitation/{secret}"


def client_address(request: Request) -> str:
    """uvicorn has put the forwarded address here if the request came through a trusted proxy."""
    return request.client.host if request.client else "unknown"
