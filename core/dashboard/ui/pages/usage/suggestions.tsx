import { Gauge, Layers, Lightbulb, type LucideIcon, Pin } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import type { Suggestions } from "../../../../usage/suggest.ts";
import { amount, count, percent } from "../../format.ts";
import { Code } from "../../parts/controls.tsx";
import { Card } from "../../parts/layout.tsx";
import { Empty } from "../../parts/messages.tsx";

export function SuggestionsCard({ suggestions, span }: { suggestions?: Suggestions; span: number }): VNode {
  if (!suggestions)
    return (
      <Card title="Suggestions">
        <Empty icon={Lightbulb} title="Nothing to go by yet">
          Suggestions come once a client's session has called a tool.
        </Empty>
      </Card>
    );
  const { core, profiles, mode } = suggestions;
  return (
    <Card title="Suggestions" note="Settings that fit this use">
      {core && (
        <Suggestion icon={Pin} title="Add to core" tools={core.tools}>
          Most sessions call these. A session then starts at {count(core.tokens, "token")}.
        </Suggestion>
      )}
      {profiles.map(({ name, tools, sessions, tokens }) => (
        <Suggestion key={name} icon={Layers} title={`Make a profile ${name}`} tools={tools}>
          Called together in {count(sessions, "session")}. It starts at {count(tokens, "token")}.
        </Suggestion>
      ))}
      <Suggestion icon={Gauge} title={`Use ${mode.profile}, which now acts as ${mode.actsAs}`}>
        You call {percent(mode.usedShare, 1)} of your tools. A request costs{" "}
        {count(mode.tokens.full, "token")} under full, and {amount(mode.tokens.dynamic)} under dynamic,
        searching included.
      </Suggestion>
      <p class="muted">To apply them, run this in the config's folder:</p>
      <Code text={`packmux stats --days ${span} --apply`} />
    </Card>
  );
}

interface Props {
  icon: LucideIcon;
  title: string;
  tools?: string[];
  children: ComponentChildren;
}

function Suggestion({ icon: Icon, title, tools, children }: Props): VNode {
  return (
    <div class="suggestion">
      <Icon size={16} />
      <h3>{title}</h3>
      <p class="muted">{children}</p>
      {tools && (
        <p class="badges">
          {tools.map((tool) => (
            <code key={tool} class="badge">
              {tool}
            </code>
          ))}
        </p>
      )}
    </div>
  );
}
