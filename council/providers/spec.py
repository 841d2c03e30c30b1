"""A provider's settings, laid over its preset."""

import os
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from council.domain.base import Json
from council.domain.errors import BadInput, suggestion
from council.domain.models import ProviderKind
from council.settings import ProviderSettings, Settings

FACTS: Json = tomllib.loads((files("council") / "data" / "models.toml").read_text(encoding="utf-8"))
PRESETS: Json = FACTS["providers"]
CLOUDS: Json = FACTS["clouds"]
FEATURES: dict[str, str] = FACTS["features"]
DEFAULT_MODEL = "default"
"""Stands for whichever model a command or a one-model server uses."""
HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
CLOUD_DECORATION = re.compile(r"^.*\banthropic\.|(-\d{8})?-v\d(:\d)?$|@\w+$")


class ProviderSpec(ProviderSettings):
    name: str
    title: str
    kind: ProviderKind
    """The protocol, which a cloud shares with the vendor whose models it serves."""
    cloud: str | None = None
    home: Path
    max_parallel: int
    price_list: str | None = None
    """The provider's id in genai-prices."""
    extra_body: Json = {}
    cuts_prompts: bool = False
    """Drops the start of a long prompt and says nothing."""
    own_variables: tuple[str, ...] = ()
    """The credentials that a command signs in with."""
    status_arguments: list[str] = []
    sign_in: str = ""
    """What a command is asked for its state, and what the user runs to sign in."""
    suggested: list[str] = []
    """A deep and a standard model, to offer where there is no default."""
    address_env: str | None = None
    """The variable in which the SDK looks for an address."""
    names_deployments: bool = False
    """A model's name here is whatever its owner called the deployment."""
    in_config: bool = False

    @property
    def address(self) -> str:
        """Where calls go, or, where the SDK works that out, what tells this provider from others."""
        return self.base_url or os.environ.get(self.address_env or "") or f"{self.name}/{self.region}"

    @property
    def default_model(self) -> str | None:
        if self.kind == "local":
            return self.deep or self.standard or str(FACTS["local"]["tiny"])
        return self.deep or self.standard or (DEFAULT_MODEL if self.kind == "command" or not self.preset else None)

    @property
    def is_configured(self) -> bool:
        """Whether it gets seats without being named. A gateway with no model chosen cannot."""
        return self.has_credentials if self.is_sdk_default else self.in_config and self.default_model is not None

    @property
    def kept_variables(self) -> list[str]:
        """The secrets that a command is given."""
        return [*filter(None, [self.api_key_env]), *self.own_variables, *self.pass_env]

    @property
    def key(self) -> str:
        return os.environ.get(self.api_key_env or "", "").strip()

    @property
    def is_sdk_default(self) -> bool:
        """Whether the SDK's own variables and profiles apply. To any other address they must not be sent."""
        return self.name == self.kind and self.name in ("anthropic", "openai") and not self.cloud

    @property
    def is_gateway(self) -> bool:
        """Whether config.toml puts another server in the place of the vendor's or its cloud's."""
        return bool(self.base_url) and not self.cloud

    @property
    def has_credentials(self) -> bool:
        if self.key or not self.api_key_env:
            return True
        return self.is_sdk_default and self.api_key_env == "ANTHROPIC_API_KEY" and _anthropic_signs_in()

    def served(self, model: str) -> str:
        """The maker's name of the model that answers under this one."""
        return self.served_as.get(model) or (CLOUD_DECORATION.sub("", model) if self.cloud else model)

    def facts(self, model: str) -> Json:
        return dict(FACTS["models"].get(f"{self.preset}:{self.served(model)}", {}))

    def set_features(self, model: str) -> dict[str, bool]:
        return self.supports | self.supports_by_model.get(model, {})


def names(settings: Settings) -> list[str]:
    return list(dict.fromkeys(["anthropic", "openai", *settings.providers, *PRESETS]))


def spec_of(name: str, settings: Settings) -> ProviderSpec:
    if name not in names(settings):
        raise BadInput(f"`{name}` is not a provider.{suggestion(name, names(settings))} Add it to {settings.file}.")
    given = settings.providers.get(name)
    try:
        spec = _merged(name, given.model_dump_json() if given else None, settings.home)
    except BadInput as problem:
        raise BadInput(f"{settings.file}, [providers.{name}]: {problem}") from None
    if spec.in_config:
        require_window(spec, settings)
    return spec


@lru_cache(maxsize=256)
def _merged(name: str, section: str | None, home: Path) -> ProviderSpec:
    """`section`: the provider's settings, as JSON. Every call and every card asks for the same few."""
    if ":" in name or name != name.strip() or not name:
        raise BadInput("a provider's name is one word with no colon. Rename it.")
    given = ProviderSettings.model_validate_json(section or "{}")
    preset = given.preset.lower() if given.preset else None
    if preset and preset not in PRESETS:
        raise BadInput(
            f"there is no preset `{preset}`.{suggestion(preset, PRESETS)} The presets: {', '.join(PRESETS)}."
        )
    if preset and given.kind not in (None, PRESETS[preset]["kind"]):
        raise BadInput(f'the preset `{preset}` is of kind "{PRESETS[preset]["kind"]}". Remove `kind`.')
    cloud = given.kind if given.kind in CLOUDS else None
    if not (preset or cloud):
        preset = next(
            (p for p in (name, given.kind) if p in PRESETS and given.kind in (None, PRESETS[p]["kind"])), None
        )
    base = dict(PRESETS[preset] if preset else {})
    if given.base_url and name != preset and base.get("kind") in ("anthropic", "openai"):
        del base["api_key_env"]  # the vendor's key goes to another address only when the user says so
        if not given.preset and (given.deep or given.standard):
            del base["deep"], base["standard"]
    kind = given.kind or base.get("kind") or ("command" if given.command else "compatible")
    if cloud:
        base = {"cloud": cloud} | CLOUDS[cloud]
        kind = preset = base["kind"]
    merged = {"max_parallel": FACTS["kinds"][kind]["max_parallel"]} | base | given.model_dump(exclude_none=True)
    title = base.get("title", name) if name == (cloud or preset) else name
    derived = {"name": name, "title": title, "kind": kind, "preset": preset, "in_config": section is not None}
    spec = ProviderSpec.model_validate(merged | derived | {"home": home})
    if kind == "compatible" and spec.base_url:  # many vendors' pages give the whole route
        spec.base_url = spec.base_url.rstrip("/").removesuffix("/chat/completions")
    if problem := next(_problems(spec), None):
        raise BadInput(problem)
    return spec


def _problems(spec: ProviderSpec) -> Iterator[str]:
    if spec.kind == "compatible" and not spec.base_url:
        yield 'it has no `base_url`. Add one, such as base_url = "http://127.0.0.1:8000/v1", or a `preset`.'
    if spec.base_url and not _is_web_address(spec.base_url):
        yield '`base_url` is not an HTTP address. Write it like "http://127.0.0.1:8000/v1".'
    if spec.api_key_env and not spec.api_key_env.isidentifier():
        yield "`api_key_env` is the name of a variable that holds the key, not the key. Write the name."
    if spec.kind == "command" and not (spec.command and spec.command[0]):
        yield 'it has no `command`. Add one, such as command = ["my-agent", "--json"], or a `preset`.'
    if spec.window and spec.max_output and spec.kind == "compatible" and spec.max_output >= spec.window:
        yield "`max_output` leaves no room for a prompt. Make it smaller than `window`."
    for header in (*spec.headers, *spec.headers_env):
        value = spec.headers.get(header, "")
        if not (HEADER_NAME.fullmatch(header) and value.isascii() and value.isprintable()):
            yield f"{header[:60]!r} cannot be sent as a header. Give it a one-word name and one line of ASCII."
    if not all(variable.isidentifier() for variable in (*spec.headers_env.values(), *spec.pass_env)):
        yield "`headers_env` and `pass_env` take the names of variables, not their values. Write the names."
    for feature in {name for each in (spec.supports, *spec.supports_by_model.values()) for name in each} - {*FEATURES}:
        yield f"there is no feature `{feature}`.{suggestion(feature, FEATURES)} The features: {', '.join(FEATURES)}."


def require_window(spec: ProviderSpec, settings: Settings) -> None:
    if spec.cuts_prompts and not spec.window:
        raise BadInput(
            f"{spec.title} cuts long prompts without saying so, so council must know its context length. "
            f"In {settings.file}, under [providers.{spec.name}], set `window` to it, such as window = 32768."
        )


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _anthropic_signs_in() -> bool:
    """Follows the SDK's search for a token, a federated identity or a profile, since importing it takes seconds."""

    def variable(name: str) -> str:
        return os.environ.get(f"ANTHROPIC_{name}", "").strip()

    identity = variable("IDENTITY_TOKEN") or variable("IDENTITY_TOKEN_FILE")
    federated = identity and variable("FEDERATION_RULE_ID") and variable("ORGANIZATION_ID")
    folder = Path(variable("CONFIG_DIR") or "~/.config/anthropic").expanduser()
    profiles = (folder / "active_config", folder / "configs" / "default.json")
    return bool(variable("AUTH_TOKEN") or variable("PROFILE") or federated or any(map(os.path.isfile, profiles)))
