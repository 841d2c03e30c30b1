import pytest

from scripts import calm, when

pytestmark = pytest.mark.in_memory


async def test_resume_takes_a_cap_a_model_and_seats_and_a_refusal_leaves_it_resumable(council, chamber):
    chamber.models.script = when("the verdict", status=402)
    start = ("perspectives", "Move?", "--seats", "a,b,c", "--model", "opus", "--yes", "--id", "resumable")
    assert (await council(*start)).code == 5
    chamber.models.script = calm
    refused = await council("resume", "resumable", "--budget", "500")
    assert refused.code == 2 and "max_budget" in refused.err
    record = (
        await council("resume", "resumable", "--budget", "7", "--model", "openai", "--seats", "a=opus", "--json")
    ).json
    assert (record["status"], record["cap"]) == ("concluded", 7)
    assert [seat["model"].partition(":")[0] for seat in record["seats"]] == ["anthropic", "openai", "openai"]
