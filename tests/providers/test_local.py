import asyncio
import json
import os
import socket
import subprocess
import sys

import jsonschema
import psutil
import pytest

from council.domain.errors import BadInput
from council.providers.bounds import TINY, bounded
from council.providers.catalog import TINY_MODEL
from council.providers.weights import download, is_downloaded
from council.providers.wire import ProviderError
from provider_calls import SCHEMA, ask, closed

pytest.importorskip("huggingface_hub")
MODEL = TINY_MODEL.removeprefix("local:")


def engines():
    return [child for child in psutil.Process().children() if "council.providers.engine" in child.cmdline()]


def model_folder(folder, *more):
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", *more):
        (folder / name).write_text("{}")
    return str(folder)


@pytest.mark.local_model
async def test_the_tiny_model_answers_in_the_schema_and_stops_when_dropped(connect):
    local = await connect("local")
    await local.handshake(MODEL)
    assert is_downloaded(MODEL)
    schema = closed(position={"type": "string"}, score=SCHEMA["properties"]["score"], share={"type": "number"})
    exchange = await ask(local, MODEL, schema=schema)
    answer = json.loads(exchange.text)
    jsonschema.validate(answer, schema)
    assert 0 < len(answer["position"].strip()) <= TINY.lead
    assert exchange.usage.input_tokens > 10

    [engine] = engines()
    began = asyncio.Event()
    call = asyncio.create_task(ask(local, MODEL, shared="A long brief. " * 500, on_first_byte=began.set))
    await began.wait()
    call.cancel()
    await asyncio.wait([call])
    assert not engine.is_running()


def test_every_text_and_list_gets_a_bound():
    text = {"type": "string"}
    tasks = {"type": "array", "maxItems": 12, "items": closed(files={"type": "array", "items": text})}
    note = {"anyOf": [text | {"description": "Otherwise empty."}, {"type": "null"}]}
    fields = bounded(closed(text=dict(text), tasks=tasks, note=note), TINY)["properties"]
    files = fields["tasks"]["items"]["properties"]["files"]
    assert (fields["text"]["maxLength"], files["items"]["maxLength"]) == (TINY.lead, TINY.characters[2])
    assert (fields["tasks"]["maxItems"], files["maxItems"]) == TINY.items
    jsonschema.validate("", fields["note"])
    assert not jsonschema.Draft202012Validator(fields["text"]).is_valid(" ")


def test_a_folder_is_a_model_only_when_it_is_whole(tmp_path):
    assert not is_downloaded(model_folder(tmp_path))
    with pytest.raises(BadInput, match="is not a model"):
        download(str(tmp_path))
    assert download(model_folder(tmp_path, "model.safetensors")) == tmp_path


async def test_a_broken_model_fails_its_handshake_with_the_reason(tmp_path, connect):
    with pytest.raises(ProviderError, match="could not be run"):
        await (await connect("local")).handshake(model_folder(tmp_path, "model.safetensors"))


def test_a_first_download_with_no_network_names_the_remedy(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        env = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
        env |= {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{unused.getsockname()[1]}"}
        script = f"from council.providers.weights import download; download({MODEL!r})"
        said = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True).stderr
    assert f"Unreachable: Cannot download {MODEL}" in said
