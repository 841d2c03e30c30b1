"""From a starting command's options to a council that is being followed."""

from pathlib import Path
from typing import Any

from council.cli import local_models
from council.cli.exits import Exit
from council.cli.fetching import fetch, is_address
from council.cli.files import read_stdin
from council.cli.following import check_options, follow
from council.cli.keyboard import Keyboard
from council.cli.options import Convening, Following
from council.cli.output import answer, say
from council.cli.skipping import skip_by_policy
from council.client import Councils, Workspace
from council.domain import limits
from council.domain.record import Record
from council.domain.request import Request
from council.intake.followed_file import with_followed_file
from council.render.file_notes import skipped_text
from council.settings import Settings


async def convene(
    common: Convening | None,
    how: Following | None,
    *,
    workspace: Workspace | None = None,
    sarif: Path | None = None,
    earlier: str | None = None,
    may_skip: bool = False,
    **fields: Any,
) -> int:
    """`fields` are those of a request. `earlier` names the council to follow up."""
    common, how = common or Convening(), how or Following()
    check_options(how, sarif)
    councils, workspace = Councils(Settings.load()), workspace or Workspace()
    workspace.files = [name for name in common.file if not is_address(name)]
    if fetched := [await fetch(name) for name in dict.fromkeys(common.file) if is_address(name)]:
        fields["files"] = fetched
    if "-" in (*common.file, workspace.artifact):
        workspace.stdin = read_stdin(limits.CONTEXT_FILE, "Send the part that matters.")
    keyboard = Keyboard.find(stdin_is_data=workspace.stdin is not None or workspace.diff is not None)
    request = Request.checked(fields | common.fields())
    local_models.make_absolute(request)

    if may_skip and (skip := await skip_by_policy(request, councils.settings, workspace, dry_run=common.dry_run)):
        return _show_draft(skip, how)
    if earlier is not None:
        workspace = with_followed_file(workspace, earlier)
        given = request.model_dump(exclude_defaults=True)
        request = await councils.follow_up_request(earlier, workspace=workspace, **given)
    if local_models.lacks_provider(councils, request):
        asked = None if common.yes or common.dry_run else keyboard
        request.model = await local_models.stand_by(councils.settings, request, asked)
    if common.dry_run:
        return _show_draft(await councils.dry_run(request, workspace=workspace), how)
    if missing := local_models.to_fetch(councils, request):
        await councils.draft(request, workspace=workspace)  # bad input is refused before a long download
        local_models.fetch(missing)
    council = await councils.start(request, id=common.id, workspace=workspace)
    if how.detach and (skipped := skipped_text(council.files)):
        say(skipped, "yellow")
    if council.joined:
        say(f"{council.id} was started before with the same input, so this joins it.")
    return await follow(councils, council, how, keyboard, sarif=sarif)


def _show_draft(record: Record, how: Following) -> int:
    answer(how.json, record, record.card.text if record.card else record.reason or "")
    return Exit.DONE
