"""Councils as Temporal's workflow runs: starting one, asking after one, and listing them."""

import json
from contextlib import suppress

from pydantic_core import to_json
from temporalio.client import WorkflowExecution, WorkflowExecutionDescription
from temporalio.common import Priority, WorkflowIDReusePolicy

from council.client.connection import Connection
from council.domain import limits, names
from council.domain.errors import Conflict, NotFound
from council.domain.record import Record, Summary
from council.domain.request import Request
from council.domain.shortening import within_bytes
from council.render.markdown import line
from council.storage.encryption import VARIABLE, WrongKey

OURS = f"WorkflowType = '{names.WORKFLOW}'"
RECENT = 300
"""How many ended councils are taken from Temporal. The rest are known from their saved logs."""


async def start_workflow(connection: Connection, first: Record, request: Request, *, again: bool = False) -> bool:
    """False if a council with this id is there already. `first` is what is shown until a worker opens it.

    `again`: one that has ended does not count. Otherwise only a refusal or a termination frees an id.
    """
    argument = request.model_dump(mode="json", exclude_defaults=True) | {"format": request.format}
    remedy = "Name fewer paths or send fewer files: a folder stands for all that is in it."
    limits.check_size("The request", len(to_json(argument)), limits.TEMPORAL_ARGUMENT, remedy)
    shown = first.model_dump(mode="json", include={"id", "format", "project", "started", "fingerprint"})
    label = line(f"{first.format}: {first.question[:150]}").replace("[", "\\[")
    reuse = WorkflowIDReusePolicy
    return await connection.start(
        names.WORKFLOW,
        argument,
        id=first.id,
        refresh="now" if request.resume else "if_idle",
        id_reuse_policy=reuse.ALLOW_DUPLICATE if again else reuse.ALLOW_DUPLICATE_FAILED_ONLY,
        memo={names.SUMMARY_MEMO: shown | {"question": first.question[:400]}},
        static_summary=within_bytes(label, limits.TEMPORAL_LABEL),
        priority=Priority(fairness_key=first.id),
    )


async def describe(
    connection: Connection, id: str, run_id: str | None = None
) -> tuple[WorkflowExecutionDescription, Summary]:
    """Needs no history. Raises `NotFound` if Temporal does not know the council."""
    async with connection.temporal() as client:
        run = await client.get_workflow_handle(id, run_id=run_id).describe()
    if run.workflow_type != names.WORKFLOW:
        raise Conflict(f"`{id}` is the id of a workflow that is no council. Choose another.")
    if await connection.is_deleted(id, run.run_id):
        raise NotFound(f"`{id}` was deleted.")
    return run, await _summary_of(run)


async def cut_off(connection: Connection) -> list[str]:
    """The councils of this task queue that Temporal ended lately."""
    ours = f"{OURS} AND TaskQueue = {json.dumps(connection.settings.task_queue)}"
    async with connection.temporal() as client:
        queries = [f"{ours} AND ExecutionStatus = '{status}'" for status in ("Terminated", "TimedOut")]
        return [run.id for query in queries async for run in client.list_workflows(query, limit=RECENT)]


async def _summary_of(run: WorkflowExecution) -> Summary:
    with suppress(ValueError):
        return Summary.model_validate(await run.memo_value(names.SUMMARY_MEMO, None))
    return Summary(id=run.id, started=run.start_time)


async def in_temporal(connection: Connection) -> list[Summary]:
    """From the summary that each keeps in its memo."""
    found: dict[str, Summary] = {}
    deleted = await connection.store.under("deleted").dates()
    for status, limit in (("Running", None), ("Completed", RECENT)):
        async with connection.temporal() as client:
            runs = [run async for run in client.list_workflows(f"{OURS} AND ExecutionStatus = '{status}'", limit=limit)]
        for run in runs:
            try:
                summary = await _summary_of(run)
            except WrongKey:
                question = f"(encrypted: {VARIABLE} is missing or wrong)"
                summary = Summary(id=run.id, started=run.start_time, question=question)
                if status != "Running":
                    continue
            if not (run.id in deleted and await connection.is_deleted(run.id, run.run_id)):
                found.setdefault(run.id, summary)
    return [*found.values()]
