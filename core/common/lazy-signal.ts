interface HasSignal {
  readonly signal: AbortSignal;
}

const SOURCE = Symbol("signal");
/** One for all objects: a getter of its own makes each a dictionary, which V8 is slow to collect. */
const FROM_SOURCE = {
  enumerable: true,
  get(this: { [SOURCE]: HasSignal }): AbortSignal {
    return this[SOURCE].signal;
  },
};

/** Gives `target` the signal of `source` without reading it, since a signal is costly and most calls need none. */
export function withSignalOf<T extends object>(source: HasSignal, target: T): T & HasSignal {
  Object.defineProperty(target, SOURCE, { value: source });
  return Object.defineProperty(target, "signal", FROM_SOURCE) as T & HasSignal;
}
