"""Who has a claim on a seat, by rules alone."""

import re
from collections.abc import Mapping

from council.domain.errors import BadInput
from council.domain.models import Catalog
from council.domain.pack import Pack
from council.domain.request import Request
from council.domain.roles import Role
from council.planning.roster import NO_PROVIDER

CORE_ROLES = ("principal-engineer", "test-engineer", "platform-engineer", "product-manager", "security-engineer")
CORE = "a core role"
HISTORIAN_AGE_DAYS = 730


def cued_then_core(request: Request, pack: Pack, roles: Mapping[str, Role]) -> dict[str, str]:
    """Roles in order of claim on a seat, each with its reason."""
    cues = {name: _cues_in(request.question, role) for name, role in roles.items()}
    cued = sorted((name for name in cues if cues[name]), key=lambda name: -len(cues[name]))
    wanted = {CORE_ROLES[0]: CORE} | {name: f"the request mentions “{cues[name][0]}”" for name in cued}
    if pack.age_days > HISTORIAN_AGE_DAYS:
        wanted.setdefault("historian", "the repository is over two years old")
    return wanted | {name: CORE for name in CORE_ROLES if name not in wanted}


def _cues_in(text: str, role: Role) -> list[str]:
    return [cue for cue in role.cues if re.search(rf"(?<![a-z]){re.escape(cue)}s?(?![a-z])", text, re.I)]


def hosted_providers(catalog: Catalog) -> list[str]:
    """Where seats are models, a local stand-by is never one unasked."""
    providers = [name for name in catalog.configured if catalog.providers[name].kind != "local"]
    if not providers:
        raise BadInput(NO_PROVIDER)
    return providers
