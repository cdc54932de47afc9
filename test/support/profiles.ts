import { packProject } from "./packs.ts";

/** Tools that answer with their own names. Those named `read_*` are read-only. */
function toolsSource(tools) {
  return Object.entries(tools)
    .map(([name, more]) => {
      const spec = { description: `Can ${name.replace("_", " ")}.`, ...more };
      if (name.startsWith("read_")) spec.annotations = { readOnlyHint: true };
      return `${name}: { ...${JSON.stringify(spec)}, run: () => "${name}" }`;
    })
    .join(",");
}

export const MAIL = ["read_mail", "send_mail"];
export const NOTES = ["read_note", "write_note"];
/** In the order of the list: `shop` has a priority. */
export const ALL = ["read_price", "place_order", ...MAIL, ...NOTES];

export const PROFILES = {
  "core-data": { description: "Look things up", include: ["read_note", "shop/read_*"] },
  buyer: { include: ["place_order"] },
  audit: { extends: ["core-data", "mail"], exclude: ["send_*"] },
  browse: { lazyLoad: true, allow: ["mail", "notes"], readOnly: true },
};

/** Three packs and four profiles, with no profile chosen. */
export function officeProject(config = {}) {
  const packs = {
    mail: { tools: toolsSource({ read_mail: {}, send_mail: {} }) },
    notes: { tools: toolsSource({ read_note: {}, write_note: {} }) },
    shop: {
      priority: 1,
      tools: toolsSource({ read_price: {}, place_order: { needs: ["read_price", "mail/send_mail"] } }),
    },
  };
  return packProject(packs, { profile: undefined, core: ["read_note"], profiles: PROFILES, ...config });
}
