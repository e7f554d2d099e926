"""Lends the official Python client, of either major version, to a test in Node.

The argument is JSON: the server, and the answers to give it. Each line of input is a method and its
params. Each line of output has the result or the error, and the progress that came with it.
"""

import json
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from typing import Any

import anyio
import mcp
from mcp import types
from mcp.client.streamable_http import streamable_http_client

MODERN = not version("mcp").startswith("1.")

if MODERN:
    from httpx2 import AsyncClient
else:
    from httpx import AsyncClient

Json = dict[str, Any]


def answering(result: object) -> Callable[..., Awaitable[object]]:
    async def answer(context: object, params: object) -> object:
        return result

    return answer


@asynccontextmanager
async def connect(server: Json, answers: Json) -> AsyncIterator[Any]:
    callbacks = {
        "elicitation_callback": answering(types.ElicitResult(**answers["elicit"])),
        "sampling_callback": answering(types.CreateMessageResult(**answers["sample"])),
    }
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        if "url" in server:
            http = await enter(AsyncClient(headers=server["headers"], timeout=60, trust_env=False))
            transport = streamable_http_client(server["url"], http_client=http)
        else:
            transport = mcp.stdio_client(mcp.StdioServerParameters(**server))

        if MODERN:
            # Left to negotiate, as it is by default.
            client = await enter(mcp.Client(transport, **callbacks))
            print(json.dumps({"version": client.protocol_version}), flush=True)
        else:
            reader, writer, *_ = await enter(transport)
            client = await enter(mcp.ClientSession(reader, writer, **callbacks))
            agreed = await client.initialize()
            print(json.dumps({"version": agreed.protocolVersion}), flush=True)
        yield client


async def perform(client: Any, method: str, params: Json) -> Json:
    progress: list[Json] = []

    async def note_progress(done: float, total: float | None, message: str | None) -> None:
        progress.append({"progress": done, "total": total})

    if method == "call_tool":
        params["progress_callback"] = note_progress
    if method == "complete":
        params["ref"] = types.PromptReference(**params["ref"])
    try:
        result = await getattr(client, method)(**params)
    except Exception as error:
        return {"error": repr(error)}
    plain = result.model_dump(mode="json", by_alias=True, exclude_none=True)
    return {"result": plain, "progress": progress}


async def main() -> None:
    async with connect(**json.loads(sys.argv[1])) as client:
        async for line in anyio.wrap_file(sys.stdin):
            print(json.dumps(await perform(client, **json.loads(line))), flush=True)


anyio.run(main)
