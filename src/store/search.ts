/** Finding lessons and runs by their words. */
export type SearchReader = Record<never, never>;
