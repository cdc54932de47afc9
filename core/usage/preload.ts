import type { Session } from "../kernel/session.ts";
import type { Usage } from "./usage.ts";

/** Opens in the background what a session is likely to call next. It then idles out, as if it had been called. */
export function preloadFor(session: Session, usage: Usage): void {
  const { kernel, owner } = session;
  /** A guess is made once, or a broken pack would be started after every call. */
  const guessed = new Set<string>();
  const open = (name: string): void => {
    const pack = session.reach.packs.find((candidate) => candidate.name === name);
    if (!pack || guessed.has(name) || session.isClosed) return;
    guessed.add(name);
    const hold = kernel.loader.hold(session.resolve(pack), "call", session.peer);
    void hold.ready.catch(() => {}).then(() => hold.release());
  };
  const followed = new Set<string>();
  const openAfter = (pack: string): void => {
    if (followed.has(pack)) return;
    followed.add(pack);
    void usage.lessons().then((lessons) => lessons?.likelyAfter(pack).forEach(open));
  };

  const stops: (() => void)[] = [
    kernel.events.on("list", (event) => event.owner === owner && openAfter("")),
    kernel.events.on(
      "search",
      ({ tools: [best], query, ...event }) => event.owner === owner && query && best && open(best.pack.name),
    ),
    kernel.events.on(
      "call",
      ({ tool, ...event }) => event.owner === owner && openAfter(tool.slice(0, tool.indexOf("/"))),
    ),
    kernel.events.on("list", () => session.isClosed && stops.forEach((stop) => stop())),
  ];
}
