"""Drives `crashproof mcp` on the twin `list`, whose files are harness.c and h.hints."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main() -> None:
    arguments = ["mcp", "harness.c", "--work", "work"]
    server = StdioServerParameters(command=sys.argv[1], args=arguments, env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as client:

        async def call(tool: str, phrase: str, fails: bool = False, **given: object) -> None:
            result = await client.call_tool(tool, given)
            text = result.content[0].text
            assert result.is_error == fails and phrase in text, f"{tool}: {text}"

        assert (await client.initialize()).server_info.name == "crashproof"
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {
            "manual",
            "prove",
            "search",
            "explain",
            "read_source",
            "read_hints",
            "set_hints",
            "propose_patch",
            "loops",
            "search_source",
            "edit_hints",
            "try_input",
        }
        await call("manual", "predicate")
        await call("explain", "call `prove` first", fails=True)
        await call("manual", "lemma", page="library")
        await call("prove", "no check is open in `memcpy`", function="memcpy", seconds=100)
        await call("prove", "undecided")
        await call("search_source", "harness.c:", pattern=r"struct \w+ \{")
        await call("search_source", "the pattern is wrong", fails=True, pattern="(")
        await call("explain", "known:", number=1)
        await call("read_source", "harness.c")
        await call("read_source", "struct node", file="harness.c")
        await call("read_source", " #include <stdint.h>\n", file="harness.c")
        await call("read_source", "names no one file", fails=True, file="h.hints")
        await call("propose_patch", "only a crash", fails=True, diff="")
        await call("prove", "unknown field", fails=True, flags="-DBUG")
        await call("set_hints", "line 1", fails=True, hints="nonsense")
        await call("set_hints", "saved", hints=Path("h.hints").read_text())
        await call("edit_hints", "must stand once", fails=True, old="list", new="chain")
        await call("edit_hints", "saved", new="// The end.")
        await call("edit_hints", "saved", old="The end", new="No more")
        await call("read_hints", "// No more.")
        await call("loops", 'loop "', function="LLVMFuzzerTestOneInput")
        await call("prove", "proved: no input")

        # A wrong hint keeps the search going, until it has told of its progress and is cancelled.
        wrong = "function LLVMFuzzerTestOneInput { requires size < 5; }"
        await call("set_hints", "saved", hints=wrong)
        progress = asyncio.Event()

        async def told(*_: object) -> None:
            progress.set()

        search = asyncio.create_task(
            client.call_tool("search", {"seconds": 600}, progress_callback=told)
        )
        await asyncio.wait_for(progress.wait(), 300)
        search.cancel()
        await asyncio.wait_for(call("set_hints", "saved", hints=Path("h.hints").read_text()), 300)
        await call("prove", "proved: no input")


asyncio.run(main())
