export const QUANTITY = /^\+?(\d+(?:\.\d*)?|\.\d+)(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d+))?$/;

/** The amount that a Kubernetes quantity stands for; undefined if it is not one. */
export function parseQuantity(quantity: unknown): number | undefined {
  const [, digits, binary, decimal, exponent] = QUANTITY.exec(String(quantity)) ?? [];
  if (digits === undefined) return undefined;
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  // Through text, so that 100m and 0.1 are the same number.
  return Number(`${digits}e${decimal ? 3 * ("num kMGTPE".indexOf(decimal) - 3) : (exponent ?? 0)}`);
}
