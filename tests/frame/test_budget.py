import pytest

from chamber import answer, fields_of
from council.activities import calling
from council.domain.cost import tokens_in
from council.domain.errors import BadInput
from repos import make_repo
from scripts import AT_ONCE, calm, when
from standin import Turn

pytestmark = pytest.mark.in_memory
WORDY = {"fields": {"text": "word " * 3000}}


async def least_cap(chamber, **fields):
    """Enough for the card, the first round and the log, and for no second round of long replies."""
    card = await chamber.councils.draft(format="perspectives", question="Move?", **fields)
    return round(card.estimate.first_round + 0.06, 2)


async def test_the_cost_is_what_the_providers_counted(chamber):
    record = await chamber.run("perspectives", model="sonnet")
    calls, cost = chamber.models.calls, record.cost
    assert (cost.calls, cost.input_tokens) == (len(calls), sum(call.input_tokens for call in calls))
    assert cost.usd == pytest.approx((cost.input_tokens * 2 + cost.output_tokens * 10) / 1e6)


async def test_a_cap_too_low_for_the_first_round_is_refused_at_the_card(chamber):
    council = await chamber.start(budget=0.01)
    assert "The cap is too low" in (await council.wait()).gate.text
    with pytest.raises(BadInput, match="too low"):
        await council.reply("go")
    with pytest.raises(BadInput, match="too low"):
        await chamber.run(budget=0.01, id=chamber.settings.task_queue)
    assert not await chamber.deps.store.council(chamber.settings.task_queue).dates()
    assert not chamber.models.calls


async def test_at_the_cap_the_user_raises_it(chamber):
    chamber.models.script = when("state your position", **WORDY)
    council = await chamber.start("perspectives", budget=(cap := await least_cap(chamber)))
    record = await answer(council, "go")
    assert (record.gate.kind, record.gate.choices) == ("budget", ["budget N", "wrap up", "stop"])
    with pytest.raises(BadInput, match="higher"):
        await council.reply(f"budget {cap}")
    assert (await answer(council, f"budget {cap + 0.001}")).gate.kind == "budget"
    record = await answer(council, "budget 5")
    assert (record.gate.kind, record.cap, record.incomplete, len(record.turns)) == ("log", 5, None, 6)


async def test_unattended_the_cap_means_wrap_up_and_the_log_is_still_paid_for(chamber):
    chamber.models.script = when("state your position", **WORDY)
    record = await chamber.run("perspectives", budget=(cap := await least_cap(chamber)))
    assert record.status == "concluded" and record.decision and "wrapped up at the cap" in record.incomplete
    assert {turn.phase for turn in record.turns} == {"positions"} and record.cost.usd <= cap


BILLED_FAILURES = {"cut": {"cut": True, "headers": AT_ONCE}, "blank": {"text": " "}}
LONG = [{"path": "spec.md", "text": "The queue holds jobs for a day.\n" * 3200}]


@pytest.fixture
def _no_pause_between_attempts(monkeypatch):
    monkeypatch.setattr(calling.random, "uniform", lambda *_: 0.001)


@pytest.mark.usefixtures("_no_pause_between_attempts")
@pytest.mark.parametrize("failure", BILLED_FAILURES)
@pytest.mark.parametrize("task", ["state your position", "challenge", "the verdict"])
async def test_attempts_that_are_billed_and_fail_stay_under_the_cap(chamber, task, failure):
    chamber.models.script = when(task, **BILLED_FAILURES[failure])
    cap = (await chamber.councils.draft(format="perspectives", question="Move?", files=LONG)).estimate.whole.usd
    council = await chamber.start("perspectives", budget=cap, files=LONG, unattended=True)
    record = await council.result()
    if record.status == "failed":
        await council.resume()
        record = await council.result()
    assert record.cost.usd <= cap and record.cost.calls == len(chamber.models.calls)
    assert len(chamber.calls(task)) > 1 and (record.incomplete or record.reason)


@pytest.mark.usefixtures("_no_pause_between_attempts")
async def test_a_seat_whose_attempts_use_up_the_cap_opens_the_budget_gate_and_goes_on_when_it_is_raised(chamber):
    chamber.models.script = when("state your position", "skeptic", times=5, **BILLED_FAILURES["cut"])
    fields = {"seats": ["optimist", "skeptic", "operator"], "files": LONG, "model": "opus"}
    council = await chamber.start("perspectives", budget=await least_cap(chamber, **fields), **fields)
    record = await answer(council, "go")
    assert record.gate.kind == "budget" and "the rest of positions" in record.gate.text
    record = await answer(council, "budget 20")
    assert (record.gate.kind, record.incomplete, record.cost.calls) == ("log", None, len(chamber.models.calls))


@pytest.mark.parametrize("model", ["sonnet", "openai"])
async def test_a_long_reply_that_breaks_off_costs_what_had_arrived(chamber, model):
    long = "word " * 30_000
    chamber.models.script = when("state your position", times=1, text=long, **BILLED_FAILURES["cut"])
    record = await chamber.run("perspectives", model=model)
    assert record.cost.estimated_calls == 1
    assert tokens_in(long) / 2 < record.cost.output_tokens < tokens_in(long)


async def test_a_tool_loop_must_answer_once_it_has_spent_its_share(chamber):
    make_repo(chamber.cwd, {"big.py": "value = 'a fairly long line of source code, to make reading dear'\n" * 3000})
    read = ("read_file", {"path": "big.py", "start_line": 1, "end_line": 3000})
    chamber.models.script = lambda call: Turn(tool=read) if "verdict" in fields_of(call) and call.tools else calm(call)
    turns = []
    for budget in (0.45, 20):
        before = len(chamber.calls("the opening", "qa-engineer"))
        record = await chamber.run(cwd=chamber.cwd, budget=budget, model="sonnet")
        turns.append(len(chamber.calls("the opening", "qa-engineer")) - before)
        assert record.status == "concluded" and record.cost.usd <= budget
    assert 1 < turns[0] < turns[1] == 13


async def test_seats_read_a_large_brief_from_the_cache(chamber):
    chamber.models.script = when(delay=0.3)
    files = [{"path": "spec.md", "text": "The queue holds jobs for a day.\n" * 3200}]
    await chamber.run("perspectives", seats=list("ABCDE"), model="sonnet", files=files)
    seats = chamber.calls("position") + chamber.calls("challenge")
    assert sum(call.cached_tokens for call in seats) / sum(call.input_tokens for call in seats) > 0.75
