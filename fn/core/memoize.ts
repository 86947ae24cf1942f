/** Calls `build` once for each key, when that is first asked for. */
export function memoize<Value, Key = void>(build: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, build(key));
    return known.get(key) as Value;
  };
}
