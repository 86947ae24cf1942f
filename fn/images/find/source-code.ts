// Tells a program's expressions from literal text. `image: input.image` and `image: string` parse as references too.

const MEMBER_ACCESS = /^[a-z_]\w*(?:\.[a-z_]\w*)+$/i;
/** The last labels by which a dotted word is a host. */
const DOMAIN = /\.(?:[a-z]{2}|com|org|net|dev|aws|corp|cloud|local|internal|example|invalid|test)$/;
const TYPE_NAME = /^(?:string|str|bytes|int|bool|any)$/;
const SOURCE_FILE = /\.(?:cue|cel|rego|(?:j|lib)sonnet|[jt]s|py|lua|star|k)$/;
/** A blank line, a comment, a section, or a key with a value that calls nothing and opens no block. */
const SETTING = /^\s*(?:$|[#;!]|\[.*\]\s*$|(?:export )?[\w.-]+\s*=(?![^"'$%]*[({]))/;

export const SECTION = /^\s*\[+([\w .-]+)\]+\s*$/;

export function isMemberAccess(word: string): boolean {
  return MEMBER_ACCESS.test(word) && !DOMAIN.test(word);
}

/** Whether the text is an INI, TOML, properties or env file, where a value needs no quotes. */
export function isSettings(text: string): boolean {
  const lines = text.split("\n");
  const first = lines.find((line) => !/^\s*(?:$|[#;])/.test(line)) ?? "";
  return SECTION.test(first) || lines.every((line) => SETTING.test(line));
}

/** Whether the text, which may not parse as a whole, lists containers as a YAML template or a here-document does. */
export function listsContainers(text: string): boolean {
  return /containers:[ \t\r]*\n/i.test(text);
}

/**
 * Tells the scalars of text that parses as YAML which are expressions all the same. Short CUE and Jsonnet parse as YAML's
 * flow style, in which a comma or a bracket follows each value. `key` is the name that the text stands under.
 */
export function expressionTest(text: string, key: string): (word: string, start: number) => boolean {
  const isManifest = /^kind: [A-Z]/m.test(text);
  const [isSource, hasContainers] = [SOURCE_FILE.test(key), listsContainers(text)];
  const locals = new Set(Array.from(text.matchAll(/\blocal (\w+) /g), ([, name]) => name));
  return (word, start) => {
    if (!/^[a-z_][\w.]*$/i.test(word) || /["']/.test(text[start - 1] ?? "")) return false;
    if (TYPE_NAME.test(word) || isSource) return true;
    const isInFlow = !isManifest && /^\s*[,}\]]/.test(text.slice(start + word.length, start + word.length + 256));
    return isMemberAccess(word) ? isInFlow || !(hasContainers || isManifest) : isInFlow && locals.has(word);
  };
}
