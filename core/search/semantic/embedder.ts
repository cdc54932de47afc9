/** Turns texts into vectors. */
export interface Embedder {
  /** Changes whenever the same text may get another vector. */
  id: string;
  /** How many texts to give it at once. */
  batchSize: number;
  /** How long a search waits for it, in ms: while it gets ready, and for a query's vector after that. */
  patience: { ready: number; query: number };
  embed: (texts: string[]) => Promise<Float32Array[]>;
  close: () => Promise<void>;
}
