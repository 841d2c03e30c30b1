"""A council as one file that needs no server, no network and no script."""

from base64 import b64encode
from hashlib import sha256

from markupsafe import Markup

from council.domain.record import Record
from council.web.page.views import asset, render_council


def render_html(record: Record) -> str:
    style = asset("page.css")
    allowed = b64encode(sha256(style.encode()).digest()).decode()
    return render_council("export.html", record, style=Markup(style), style_hash=allowed)
