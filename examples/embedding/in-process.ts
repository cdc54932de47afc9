import { createHost } from "packmux";
import config from "./config.js";

const host = await createHost(config);
const session = host.session({ profile: "dynamic" });

const { tools } = await session.search("order a book", { limit: 1 });
await session.load(tools.map((tool) => tool.name));
const result = await session.call("place_order", { isbn: "1", copies: 2 });
console.log(JSON.stringify({ listed: session.list().map((tool) => tool.name), result }));

await host.close();
