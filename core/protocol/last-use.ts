import type { Session } from "../kernel/session.ts";
import type { Tool } from "../kernel/tool.ts";

/** By tool id. Only a session that has loaded tools has an entry. */
const timesBySession = new WeakMap<Session, Map<string, number>>();

export function noteLoad(session: Session, tools: readonly Tool[]): void {
  const times = timesBySession.get(session) ?? new Map<string, number>();
  timesBySession.set(session, times);
  for (const { id } of tools) times.set(id, performance.now());
}

/** A call that is running counts as `Infinity`. */
export function noteCall(session: Session, tool: Tool, time: number): void {
  timesBySession.get(session)?.set(tool.id, time);
}

/** The loaded tools, each with the time of its last load or call. One that its pack has just gained is new. */
export function lastUses(session: Session): [Tool, number][] {
  const tools = session.loadedTools();
  const timeOf = ({ id }: Tool): number | undefined => timesBySession.get(session)?.get(id);
  noteLoad(
    session,
    tools.filter((tool) => timeOf(tool) === undefined),
  );
  return tools.map((tool) => [tool, timeOf(tool) ?? 0]);
}
