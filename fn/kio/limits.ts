export const MAX_INPUT_BYTES = 256 * 2 ** 20;
export const MAX_DEPTH = 200;
/** Nodes that aliases may add to one resource. */
export const MAX_ALIAS_NODES = 1_000_000;
