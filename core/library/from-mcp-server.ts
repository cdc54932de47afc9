import { fault } from "../kernel/errors.ts";
import type { PackInfo } from "../pack/types.ts";

/** An `McpServer`, or a low-level `Server`, of either SDK line. */
export interface McpServerLike {
  connect: (transport: never) => Promise<void>;
}

export interface MountOptions extends PackInfo {
  name: string;
  description: string;
}

/** A pack made by `fromMcpServer`. */
export interface MountedServer extends MountOptions {
  readonly packmux: "server";
  factory: () => McpServerLike | Promise<McpServerLike>;
}

/**
 * Turns a server written with the SDK into a pack, whose tools keep their names. The factory runs when the pack
 * opens, so import the server's module inside it. It must not connect the server.
 */
export function fromMcpServer(factory: MountedServer["factory"], options: MountOptions): MountedServer {
  if (typeof factory !== "function")
    throw fault(
      "USAGE",
      "fromMcpServer takes a function that gives the server: fromMcpServer(() => server, { name, description }).",
    );
  if (typeof (options ?? {}) !== "object")
    throw fault("USAGE", "fromMcpServer takes { name, description } as its second argument.");
  return { ...options, packmux: "server", factory };
}
