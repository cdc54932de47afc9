import * as z from "zod";
import { isObject } from "../common/json.ts";
import { amount, flag, openSection, word, words } from "./values.ts";

/** Some providers issue ids that are all digits. A long one has lost digits by the time it is a number. */
const id = z.union([word, z.int().transform(String)], "expected text, in quotes");

const fields = openSection({
  /** A client that you registered yourself. Without one, packmux registers itself. */
  clientId: id.optional(),
  clientSecret: word.optional(),
  /** By default those that the server asks for. */
  scopes: words.optional(),
  /** The loopback address that the client is registered with. By default any free port. */
  redirectUri: word.optional(),
  /** Stands for `http://localhost:<port>/callback`. */
  callbackPort: amount.refine((port) => port < 2 ** 16, "expected a port, up to 65535").optional(),
  /** For a server that does not say where its logins are: a metadata document, or the two endpoints. */
  authServerMetadataUrl: word.optional(),
  authorizationUrl: word.optional(),
  tokenUrl: word.optional(),
  enabled: flag.default(true),
}).refine(({ authorizationUrl, tokenUrl }) => !authorizationUrl === !tokenUrl, {
  error: 'give both "authorizationUrl" and "tokenUrl", or neither',
});

export type OAuthEntry = z.output<typeof fields>;

/** A server's `oauth`, as Claude Code, Cursor, Gemini CLI, opencode and Zed spell it. */
export const oauthEntry = z.preprocess((entry: boolean | z.input<typeof fields>) => {
  if (!isObject(entry)) return { enabled: entry };
  const { scope, CLIENT_ID, CLIENT_SECRET, client_id, client_secret, ...own } = entry as Record<
    string,
    unknown
  >;
  return {
    clientId: client_id ?? CLIENT_ID,
    clientSecret: client_secret ?? CLIENT_SECRET,
    scopes: scope,
    ...own,
  };
}, fields);
