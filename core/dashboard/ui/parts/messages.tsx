import { LoaderCircle, type LucideIcon, PackageOpen } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";

interface Props {
  icon: LucideIcon;
  children: ComponentChildren;
}

/** Says why there is nothing here, and what would change that. */
export function Empty({ icon: Icon, title, children }: Props & { title: string }): VNode {
  return (
    <div class="empty">
      <Icon size={22} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function NoTools({ isIndexing }: { isIndexing: boolean }): VNode {
  return isIndexing ? (
    <Empty icon={PackageOpen} title="Reading your packs">
      Each server is started once, and its tools appear here as it answers.
    </Empty>
  ) : (
    <Empty icon={PackageOpen} title="No tools yet">
      Move your clients' servers here with <code>packmux init</code>, or add a pack with{" "}
      <code>packmux add packmux:git</code>.
    </Empty>
  );
}

export function Notice({ icon: Icon, children }: Props): VNode {
  return (
    <p class="notice" role="status">
      <Icon size={16} />
      <span>{children}</span>
    </p>
  );
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <LoaderCircle size={22} />
    </div>
  );
}
