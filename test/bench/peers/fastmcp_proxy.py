"""FastMCP as a searching proxy, over one client that stays connected."""

import asyncio
import json

from fastmcp import Client
from fastmcp.server import create_proxy
from fastmcp.server.transforms.search import BM25SearchTransform


async def main():
    with open("servers.json") as config:
        servers = json.load(config)
    async with Client(servers) as client:
        proxy = create_proxy(client)
        proxy.add_transform(BM25SearchTransform())
        await proxy.run_async(show_banner=False)


asyncio.run(main())
