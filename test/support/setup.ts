import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// Every test file gets a home of its own, and none of the developer's settings.
const home = realpathSync(mkdtempSync(join(tmpdir(), "packmux-test-")));
for (const name of Object.keys(process.env)) {
  if (/^(MCP_|PACKMUX_|XDG_|GIT_(?!SSL))/.test(name)) delete process.env[name];
}
Object.assign(process.env, { HOME: home, USERPROFILE: home, PACKMUX_HOME: join(home, "packmux") });

afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
