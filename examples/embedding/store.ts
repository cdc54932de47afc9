export const books = [
  { isbn: "1", title: "Frankenstein", stock: 3 },
  { isbn: "2", title: "Middlemarch", stock: 0 },
];

export const orders: { isbn: string; copies: number }[] = [];

export function reply(value: unknown): { content: { type: "text"; text: string }[] } {
  return { content: [{ type: "text", text: JSON.stringify(value) }] };
}
