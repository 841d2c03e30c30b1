"""Puts the service together."""

from fastapi import FastAPI

from council.client import Councils
from council.settings import Settings
from council.web.admission import Admission
from council.web.guard import Guard
from council.web.refusals import explain_errors
from council.web.token import api_token


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(title="council", version="1", docs_url=None, redoc_url=None)
    councils, token = Councils(settings), api_token(settings)
    app.state.councils, app.state.admission = councils, Admission(councils)
    app.add_middleware(Guard, token=token)
    explain_errors(app)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app
