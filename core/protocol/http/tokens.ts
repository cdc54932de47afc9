import { createHash } from "node:crypto";
import type { Setup } from "../../config/load.ts";
import { Placeholders } from "../../config/placeholders.ts";
import { fault, type PackmuxError } from "../../kernel/errors.ts";

/** Who a request comes from. */
export interface Bearer {
  /** The token's name in the config. Empty for `PACKMUX_TOKEN`, and where no token is needed. */
  name: string;
  /** The profile that bounds its reach. */
  profile?: string;
}

export const UNTIED: Bearer = { name: "" };

/** The bearer tokens of a config and its environment. */
export class Tokens {
  /** By digest, so that the time of a look-up says nothing about a token. */
  readonly #bearers = new Map<string, Bearer>();

  constructor({ settings, env, file = "createHost" }: Setup) {
    const general = env.PACKMUX_TOKEN?.trim();
    if (general) this.#bearers.set(digestOf(general), UNTIED);
    for (const [name, { token, profile }] of Object.entries(settings.http.tokens)) {
      const wrong = (problem: string): PackmuxError =>
        fault("CONFIG_INVALID", file, `http.tokens.${name}.token: ${problem}`);
      const { fill, unset } = new Placeholders(env);
      const value = fill(token).trim();
      if (unset.size > 0) throw wrong(`${[...unset].join(" and ")} is not set.`);
      if (!/^[!-~]+$/.test(value)) throw wrong("a token is one word of ASCII letters, digits and signs.");
      if (this.#bearers.has(digestOf(value))) throw wrong("another token has the same value.");
      this.#bearers.set(digestOf(value), { name, profile });
    }
  }

  get exist(): boolean {
    return this.#bearers.size > 0;
  }

  bearerOf(authorization = ""): Bearer | undefined {
    const token = /^bearer +(.+)$/i.exec(authorization.trim())?.[1];
    return token === undefined ? undefined : this.#bearers.get(digestOf(token));
  }
}

function digestOf(token: string): string {
  return createHash("sha256").update(token).digest("base64");
}
