import { createHost, fromMcpServer } from "packmux";

const shop = fromMcpServer(async () => (await import("./shop.js")).createServer(), {
  name: "shop",
  description: "Books, orders and sales",
});

const host = await createHost(
  { profile: "full", packs: [shop] },
  { serverInfo: { name: "shop", version: "1.0.0" } },
);
await host.serveStdio();
