"""Puts the service together."""

from fastapi import FastAPI, Request

from council.client import Councils
from council.intake.default_branch_policy import author_may_dismiss, why_skipped
from council.settings import Settings
from council.web import api, webhook
from council.web.admission import Admission
from council.web.bodies import Alive
from council.web.deliveries import Deliveries
from council.web.guard import Guard
from council.web.page.routes import PageRoutes
from council.web.refusals import documented, explain_errors
from council.web.token import api_token


def create_app(settings: Settings) -> FastAPI:
    app, councils, token = bare_app(), Councils(settings), api_token(settings)
    app.root_path = settings.path_prefix  # a proxy may pass it on, or take it off
    app.state.councils, app.state.admission = councils, Admission(councils)
    app.state.deliveries = Deliveries(
        councils, app.state.admission, why_skipped=why_skipped, author_may_dismiss=author_may_dismiss
    )
    app.add_middleware(Guard, token=token)
    explain_errors(app)
    PageRoutes(councils, app.state.admission, token).install(app)
    return app


def bare_app() -> FastAPI:
    """The routes alone, which is all that OpenAPI needs."""
    app = FastAPI(
        title="council",
        summary="Several language models debate a decision or review code.",
        version="1",
        docs_url=None,  # both viewers load their scripts from another site
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.include_router(api.router)
    app.include_router(webhook.router)
    app.get("/healthz", responses=documented(503))(health)
    return app


async def health(request: Request) -> Alive:
    """Needs no token. With a cluster, it checks that Temporal answers."""
    councils: Councils = request.app.state.councils
    if not councils.is_embedded:  # asking the embedded service would start it
        await councils.count_open()
    return Alive()
