"""The habits of real servers that the stand-in does not have."""

import pytest

from council.providers.answers import unwrapped, wrong_model
from council.providers.compatible import _merge
from council.providers.spec import spec_of

ANSWER = '{"text": "Use ```sql\\nSELECT``` and </think>"}'


@pytest.mark.parametrize(
    "wrapping",
    ["%s", "```json\n%s\n```", "Here:\n```\n%s\n```\nDone.", "<think>{x}</think>\n%s", "Hm.</think>```json\n%s```"],
)
def test_a_fence_or_a_think_block_is_stripped(wrapping):
    assert unwrapped(wrapping % ANSWER) == ANSWER


@pytest.mark.parametrize(
    ("asked", "served", "same"),
    [
        ("claude-opus-5-6", "claude-opus-5-6-20261101", True),
        ("anthropic/claude-sonnet-4.5", "anthropic/claude-4.5-sonnet-20250929", True),
        ("qwen3", "qwen3:latest", True),
        ("default", "anything.gguf", True),
        ("claude-opus-5", "claude-opus-5-6", False),
        ("gpt-5", "gpt-5-mini", False),
        ("qwen3:32b", "qwen3:8b", False),
    ],
)
def test_only_another_spelling_or_a_snapshot_is_the_same_model(asked, served, same, configure):
    assert (wrong_model(spec_of("openrouter", configure()), asked, served) is None) == same


@pytest.mark.parametrize("index", [{}, {"index": 0}])
def test_geminis_tool_calls_stay_apart_and_keep_their_signatures(index):
    message, signed = {}, {"extra_content": {"google": {"thought_signature": "s"}}}
    for call in (
        {"id": "a", "function": {"name": "read", "arguments": '{"path":'}} | signed,
        {"function": {"arguments": "1}"}},
        {"id": "b", "function": {"name": "read", "arguments": "{}"}},
    ):
        _merge(message, {"role": "assistant", "tool_calls": [call | index]})
    assert message["tool_calls"] == [
        {"id": "a", "function": {"name": "read", "arguments": '{"path":1}'}} | signed | index,
        {"id": "b", "function": {"name": "read", "arguments": "{}"}} | index,
    ]


def test_openrouters_reasoning_is_put_together_for_replay():
    message, detail = {}, {"type": "reasoning.text", "index": 0, "format": "f"}
    for piece in ({"text": "a"}, {"text": "b"}, {"signature": "s"}):
        _merge(message, {"reasoning_details": [detail | piece]})
    assert message == {"reasoning_details": [detail | {"text": "ab", "signature": "s"}]}
