import { fileURLToPath } from "node:url";
import { createHost } from "packmux";
import config from "./config.js";

const host = await createHost(config, {
  // A client starts this in any folder. The .env is in the project's, above dist/.
  root: fileURLToPath(new URL("..", import.meta.url)),
  serverInfo: { name: "shop", version: "1.0.0" },
});
await host.serveStdio();
