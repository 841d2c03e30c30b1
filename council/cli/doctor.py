"""What works on this machine, and what to do about the rest. It starts no service."""

import asyncio

from council.cli.found_providers import how_to_configure
from council.cli.listing import columns
from council.cli.provider_checks import ProviderReport, check_provider
from council.client import Councils
from council.domain.base import Model
from council.domain.errors import CouncilError
from council.domain.models import Offer
from council.embedded.folder import Folder
from council.embedded.service import Service, find, held_providers
from council.formats import SPECS
from council.notifications.sending import send
from council.notifications.wording import TRIAL
from council.providers.catalog import catalog
from council.providers.found import UnusedProvider, unused_providers
from council.providers.registry import Providers
from council.providers.spec import ProviderSpec, spec_of
from council.settings import Settings
from council.storage.cluster import configured_cluster
from council.storage.logs import Logs


class DoctorReport(Model):
    providers: list[ProviderReport]
    paths: dict[str, str]
    service: Service | None = None
    cluster: str | None = None
    """The address of the user's own Temporal, if one is configured."""
    notify: list[str] = []
    """A line for each address, which names only its place in the list."""
    problems: list[str] = []

    def __str__(self) -> str:
        rows = columns([(each.name, each.state, ", ".join(each.models)) for each in self.providers])
        lines = ["Providers"]
        for each, row in zip(self.providers, rows, strict=True):
            lines += [f"  {row}", *([f"    {each.reason}"] if each.reason else [])]
            lines += [f"    {line}" for model in each.details for line in model.lines()]
        lines += ["", "Paths", *(f"  {name:<9}{path}" for name, path in self.paths.items()), "", "Temporal"]
        if self.cluster:
            lines += [f"  your cluster at {self.cluster}, whose workers use their own keys"]
        elif running := self.service:
            lines += [f"  embedded, at {running.address}; web UI {running.ui}"]
            lines += [f"  server pid {running.server_pid}, worker pid {running.worker_pid}"]
        else:
            lines += ["  embedded, and not running; the next council starts it"]
        lines += ["", "Notifications", *(f"  {line}" for line in self.notify)] if self.notify else []
        return "\n\n".join(["\n".join(lines), *self.problems])


async def examine(settings: Settings, *, call: bool = False, notify: bool = False) -> DoctorReport:
    councils, offered, providers = Councils(settings), catalog(settings), Providers(settings)
    paths = {"home": settings.home, "config": settings.file, "logs": settings.logs, "store": settings.store}
    paths |= {"roles": settings.home / "roles", "service": Folder(settings.home).path}
    report, held = DoctorReport(providers=[], paths={name: str(path) for name, path in paths.items()}), []
    try:
        if councils.is_embedded:
            report.service, held = find(settings), held_providers(settings)
        else:
            report.cluster = (configured_cluster() or {}).get("target_host")
            await councils.count_open()
    except CouncilError as error:
        report.problems.append(str(error))
    try:
        Logs(settings.logs, SPECS).check_writable()
    except CouncilError as error:
        report.problems.append(str(error))
    for number, address in enumerate(settings.notify, 1):
        outcome = await send(settings, address, TRIAL) if notify else None
        untried = f"Address {number} of `notify` is set. `council doctor --notify` sends a message to it."
        (report.problems if outcome else report.notify).append(untried if outcome is None else outcome.text(number))
    if notify and not settings.notify:
        report.problems.append(f"There is no address to notify. Set `notify` in {settings.file}.")
    found = await asyncio.to_thread(unused_providers, settings)

    async def check(name: str, offer: Offer) -> ProviderReport:
        if offer.configured:
            return await check_provider(spec_of(name, settings), offer, settings, providers, call)
        return _unconfigured(spec_of(name, settings), offer, held, found)

    try:
        report.providers = await asyncio.gather(*(check(*each) for each in offered.providers.items()))
    finally:
        await providers.close()
    if councils.is_embedded and not offered.configured and not held:
        report.problems.append(how_to_configure(settings, found))
    return report


def _unconfigured(spec: ProviderSpec, offer: Offer, held: list[str], found: list[UnusedProvider]) -> ProviderReport:
    models = list(dict.fromkeys(filter(None, (offer.deep, offer.standard))))
    if spec.name in held:
        reason = "The running worker has a key that this shell lacks."
        return ProviderReport(name=spec.name, state="in the worker", models=models, reason=reason)
    report = ProviderReport(name=spec.name, state="not configured", models=models)
    if spec.is_sdk_default:
        report.reason = f"Set {spec.api_key_env}."
    elif unused := next((each for each in found if each.name == spec.name), None):
        report.reason = f"{unused.what}. `council init {spec.name}` gives it seats."
    elif spec.in_config:
        report.reason = f"It has no model. Set `deep` or `standard` under [providers.{spec.name}] in config.toml."
    return report
