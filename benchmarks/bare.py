"""The baseline: waves of requests from standard input, through the SDKs under a bare `asyncio.gather`."""

import asyncio
import json
import sys

import anthropic
import openai


async def main(waves, councils):
    creates = {
        "anthropic": anthropic.AsyncAnthropic(max_retries=0).messages.create,
        "responses": openai.AsyncOpenAI(max_retries=0).responses.create,
    }

    async def call(api, body):
        async for _ in await creates[api](**body):
            pass

    async def council():
        for wave in waves:
            await asyncio.gather(*(call(api, body) for api, body in wave))

    await asyncio.gather(*(council() for _ in range(councils)))


if __name__ == "__main__":
    asyncio.run(main(json.load(sys.stdin), int(sys.argv[1])))
