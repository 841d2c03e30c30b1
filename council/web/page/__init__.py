"""The live page: a council's argument in the browser."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `council open` and `council show --html` need no web framework
    from fastapi import FastAPI

    from council.client import Councils


def install(app: "FastAPI", councils: "Councils", token: str) -> None:
    """Adds the page's routes, outside `/v1` and OpenAPI. Councils are opened through `app.state.admission`."""
    from council.web.page.routes import Page

    Page(councils, token).install(app)
