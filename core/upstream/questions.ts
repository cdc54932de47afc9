import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/client";
import type { Peer } from "../kernel/pack.ts";
import type { JsonObject } from "../pack/content.ts";

/** What a server may ask of a client, and the capability that each takes. */
const QUESTIONS: Record<string, string> = {
  "elicitation/create": "elicitation",
  "sampling/createMessage": "sampling",
  "roots/list": "roots",
};

/** Roots are left out, since they would hand one client's folders to all. */
const SHARED_CLAIMS = { elicitation: { form: {}, url: {} }, sampling: {} };

/** What a connection claims: its one client's own abilities, or those that can be relayed call by call. */
export function claimsFor(opener: Peer | undefined): JsonObject {
  return opener?.exclusive ? opener.capabilities : SHARED_CLAIMS;
}

/**
 * Takes an older server's questions to the right client. They do not say which call they belong to, so they
 * go only where there is no doubt.
 */
export class Questions {
  readonly #opener: Peer | undefined;
  readonly #callers = new Set<{ peer: Peer | undefined }>();
  readonly #open = new Set<Promise<unknown>>();
  #roots: JsonObject | undefined;

  constructor(opener: Peer | undefined) {
    this.#opener = opener;
  }

  async during<T>(peer: Peer | undefined, work: () => Promise<T>): Promise<T> {
    const caller = { peer };
    this.#callers.add(caller);
    try {
      return await work();
    } finally {
      this.#callers.delete(caller);
    }
  }

  /** Resolves when the questions asked so far have their answers, and tells whether there were any. */
  async answered(): Promise<boolean> {
    return (await Promise.allSettled(this.#open)).length > 0;
  }

  async relay(method: string, params: JsonObject): Promise<JsonObject> {
    const capability = QUESTIONS[method];
    if (!capability) throw new ProtocolError(ProtocolErrorCode.MethodNotFound, "Method not found");
    const peer = this.#addressee();
    const isRoots = capability === "roots";
    if (!peer?.capabilities[capability] || (isRoots && !this.#opener?.exclusive))
      throw new ProtocolError(ProtocolErrorCode.MethodNotFound, `The client does not support ${capability}.`);

    const answer = peer.ask(method, params);
    this.#open.add(answer);
    try {
      return isRoots ? (this.#roots = await answer) : await answer;
    } catch (error) {
      // Between its requests a 2026-07-28 client cannot be asked.
      if (isRoots && this.#roots) return this.#roots;
      throw error;
    } finally {
      this.#open.delete(answer);
    }
  }

  #addressee(): Peer | undefined {
    const peers = [...this.#callers].map(({ peer }) => peer);
    if (peers.length === 0) return this.#opener?.exclusive ? this.#opener : undefined;
    if (new Set(peers.map((peer) => peer?.id)).size === 1) return peers.at(-1);
    throw new ProtocolError(
      ProtocolErrorCode.InternalError,
      'Several clients are calling this server, and its question could be for any. Set "shared": false for it in packmux.',
    );
  }
}
