import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { Transport } from "@modelcontextprotocol/server";
import { environmentOf } from "./config/environment.ts";
import { type Config, parseConfig } from "./config/schema.ts";
import { Runtime } from "./host.ts";
import { fault } from "./kernel/errors.ts";
import type { Connection } from "./protocol/connection.ts";
import type { Conversation } from "./protocol/conversation.ts";
import { load, unload } from "./protocol/meta-tools/load.ts";
import { search } from "./protocol/meta-tools/search.ts";
import { warningsOf } from "./protocol/report.ts";
import { stderrLog } from "./system/log.ts";
import type { Host, HostOptions, HostSession, SessionChoice } from "./library/types.ts";

export async function startRuntime(config: Config, options: HostOptions): Promise<Runtime> {
  const { log = stderrLog() } = options;
  const root = resolve(options.root ?? ".");
  const settings = parseConfig(config, "createHost");
  const env = await environmentOf(root, options.env);
  return Runtime.start(async () => ({ settings, root, env, imports: [] }), { log });
}

/** The library's small face on the runtime. */
export function hostOn(runtime: Runtime, info?: HostOptions["serverInfo"]): Host {
  const { log } = runtime;
  const { protocol } = runtime.setup.settings;
  const connections = new Set<Connection>();
  const warned = new Set<string>();
  let isClosed = false;
  let endStdio: (() => void) | undefined;

  const converse = (choice?: SessionChoice): Conversation => {
    if (isClosed) throw fault("CLOSED");
    return runtime.converse({ id: randomUUID(), profile: choice?.profile });
  };
  const withWarningsLogged = (conversation: Conversation): Conversation => {
    for (const warning of warningsOf(conversation)) {
      if (!warned.has(warning)) log.warn(warning);
      warned.add(warning);
    }
    return conversation;
  };
  const close = async (): Promise<void> => {
    isClosed = true;
    endStdio?.();
    await Promise.all([...connections].map((connection) => connection.close()));
    await runtime.close();
  };

  return {
    close,
    session: (choice) => sessionOn(withWarningsLogged(converse(choice))),
    async connect(transport, choice) {
      const { connect } = await import("./protocol/connection.ts");
      const conversation = withWarningsLogged(converse(choice));
      const connection = await connect(conversation, transport as Transport, { protocol, info, log });
      connections.add(connection);
      void connection.closed.then(() => connections.delete(connection));
      return connection;
    },
    async serveStdio(choice) {
      const { serveStdio } = await import("./protocol/stdio.ts");
      const closing = new Promise<void>((end) => (endStdio = end));
      await serveStdio(converse(choice), { protocol, info, log }, closing).finally(close);
    },
  };
}

function sessionOn(conversation: Conversation): HostSession {
  return {
    instructions: () => conversation.instructions(),
    // A copy, since frameworks change the schemas that they are given.
    list: () => structuredClone(conversation.list()),
    search: async (query, options) => structuredClone(await search(conversation, { ...options, query })),
    load: async (names, options) => structuredClone(await load(conversation, { ...options, names })),
    unload: (selectors) => unload(conversation.session, selectors),
    call: (name, args, options) => conversation.invoke(name, args, options),
    close: () => conversation.session.close(),
  };
}
