"""Whether the model that answered is the one that was asked for."""

import re
from typing import NamedTuple

from council.providers.spec import DEFAULT_MODEL, FACTS, ProviderSpec
from council.providers.wire import ProviderError

NAMES = FACTS["names"]
DECORATION = re.compile(r"([-@](\d{8}|\d{4}-\d\d-\d\d|\d{4})|[-:]latest|:(free|nitro|floor|online|exacto)|\[\w+\])$")


class _Name(NamedTuple):
    vendor: str | None
    version: str | None
    lines: set[str]


def check_served(spec: ProviderSpec, asked: str, served: str | None) -> list[str]:
    """Raises for a vendor's other model. Any other name may be an alias or a file, and is given as a notice."""
    served, meant = "".join(filter(str.isprintable, str(served or "")[:200])), spec.served(asked)
    if not served or _spelling(served) in (_spelling(asked), _spelling(meant)):
        return []
    is_own_name = asked == DEFAULT_MODEL or (spec.names_deployments and asked not in spec.served_as)
    if not is_own_name and not served.endswith(".gguf") and _differ(_read(meant), _read(served)):
        raise ProviderError(
            f"{spec.title} answered with {served}, not {asked}. Name that model, or, if {asked} is a deployment "
            f"of it, say so under [providers.{spec.name}.served_as] in config.toml."
        )
    return [f"{spec.name}:{asked} was answered by {served}."]


def _differ(asked: _Name, served: _Name) -> bool:
    if not (served.vendor and served.version and asked.vendor):
        return False
    # `gpt-5` may be an alias of the flagship, and never of `gpt-5-mini`.
    other_line = asked.lines != served.lines if asked.lines else not served.lines.isdisjoint(NAMES["small"])
    return asked.vendor != served.vendor or asked.version not in (None, served.version) or other_line


def _read(model: str) -> _Name:
    name = _bare(model)
    for vendor, known in NAMES["vendors"].items():
        if start := re.search(rf"(?:^|\.)(?={known['starts']})", name):
            name = name[start.end() :]
            found = re.search(r"(?<!\d)(\d)(?:[-.](\d{1,2})(?![\da-z])|(o)\b)?(?!\d)", name)
            version = found and f"{found[1]}.{found[2] or found[3] or 0}"
            return _Name(vendor, version, set(re.findall(r"[a-z]+", name)) & set(known["lines"]))
    return _Name(None, None, set())


def _bare(model: str) -> str:
    return DECORATION.sub("", model.lower().rpartition("/")[2])


def _spelling(model: str) -> tuple[list[str], list[str]]:
    """Gateways add a maker's prefix, and write `claude-sonnet-4.5` as `claude-4-5-sonnet`."""
    name = _bare(model)
    return sorted(re.findall(r"[^\W\d_]+", name)), re.findall(r"\d+", name)
