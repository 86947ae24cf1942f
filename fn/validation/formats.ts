// The shapes that the API server demands of single values.

import type { Json } from "../core/json.ts";
import { parseQuantity } from "../k8s/types/quantity.ts";
import { fillPlaceholders } from "../k8s/variables.ts";

export interface Format {
  /** What the value must be, to follow "use". */
  readonly wanted: string;
  /** True for a value of another type, which is for the type check to report. */
  accepts(value: Json): boolean;
  /** The values of an enumeration, which a newer Kubernetes may extend. */
  readonly choices?: readonly string[];
}

export const MAX_INT32 = 2 ** 31 - 1;

/** Whether the text has the format once its placeholders are filled in. */
export function fitsFormat(text: Json | undefined, format: Format): boolean {
  return format.accepts(fillPlaceholders(String(text ?? ""), "x"));
}

export function textFormat(wanted: string, test: RegExp | ((text: string) => boolean), maxLength = Infinity): Format {
  const fits = (text: string) => text.length <= maxLength && (test instanceof RegExp ? test.test(text) : test(text));
  return { wanted, accepts: (value) => typeof value !== "string" || fits(value) };
}

/** For a field of 64 bits, `max` is Infinity. */
export function range(min: number, max = MAX_INT32): Format {
  const wanted = max === Infinity ? `${min} or more` : `${min} to ${max}`;
  return { wanted, accepts: (value) => typeof value !== "number" || (value >= min && value <= max) };
}

export function enumeration(...choices: string[]): Format {
  return { ...textFormat(choices.join(" or "), (text) => choices.includes(text)), choices };
}

/** Unlike an enumeration, a choice that no newer Kubernetes will widen. */
export function exactly(...values: (string | number | boolean)[]): Format {
  return { wanted: values.join(" or "), accepts: (value) => values.some((allowed) => allowed === value) };
}

export function maxEntries(count: number): Format {
  return { wanted: `at most ${count} entries`, accepts: (value) => !Array.isArray(value) || value.length <= count };
}

export const dnsLabel = textFormat(
  'at most 63 lower-case letters, digits and "-", with a letter or digit at each end',
  /^[a-z\d](?:[-a-z\d]*[a-z\d])?$/,
  63,
);

export function subdomainUpTo(maxLength: number): Format {
  const wanted = `at most ${maxLength} lower-case letters, digits, "-" and ".", with a letter or digit at each end`;
  return textFormat(wanted, /^(?!.*(?:\.[-.]|-\.))[a-z\d](?:[-a-z\d.]*[a-z\d])?$/, maxLength);
}

export const dnsSubdomain = subdomainUpTo(253);

export const labelValue = textFormat(
  'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
  /^(?:[a-zA-Z\d](?:[-\w.]*[a-zA-Z\d])?)?$/,
  63,
);

/** The key of a label, a taint and much else. */
export const qualifiedName = textFormat(`${labelValue.wanted}, after any DNS prefix`, (text) => {
  const slash = text.indexOf("/");
  const last = text.slice(slash + 1);
  return last !== "" && labelValue.accepts(last) && (slash === -1 || dnsSubdomain.accepts(text.slice(0, slash)));
});

export const pathSegment = textFormat('a name with no "/" or "%"', /^(?!\.\.?$)[^/%]*$/);

export const dataKey = textFormat(
  'only letters, digits, "-", "_" and ".", and no ".." at the start',
  /^(?!\.$|\.\.)[\w.-]+$/,
  253,
);

export const portName = textFormat(
  'at most 15 lower-case letters, digits and single inner "-", with at least one letter',
  /^(?=.*[a-z])[a-z\d]+(?:-[a-z\d]+)*$/,
  15,
);

export const portNumber = range(1, 65_535);

/** `min` is 0 where that stands for a default. */
export function portNumberOrName(min = 1): Format {
  return {
    wanted: `1 to 65535 with no quotes, or a name of ${portName.wanted}`,
    accepts: (value) => range(min, 65_535).accepts(value) && portName.accepts(value),
  };
}

export const protocol = enumeration("TCP", "UDP", "SCTP");

export function countOrPercentage(maxPercent = Infinity): Format {
  return {
    wanted: `a whole number with no quotes, or a percentage${maxPercent === 100 ? " up to 100%" : ""}`,
    accepts: (value) =>
      typeof value === "string" ? Number(/^(\d+)%$/.exec(value)?.[1]) <= maxPercent : range(0).accepts(value),
  };
}

export const positiveQuantity: Format = { wanted: "more than 0", accepts: (value) => parseQuantity(value) !== 0 };

export const relativePath = textFormat(
  'a relative path with no ".."',
  (text) => !text.startsWith("/") && !text.split("/").includes(".."),
);

export function isIpAddress(text: string): boolean {
  if (text.includes(":")) return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);
  return /^\d+(?:\.\d+){3}$/.test(text) && text.split(".").every((part) => Number(part) < 256);
}

export const ipAddress = textFormat("an IP address", isIpAddress);

export const cidr = textFormat("a range such as 10.0.0.0/8", (text) => {
  const [, address = "", bits] = /^\s*([^/]+)\/(\d+)\s*$/.exec(text) ?? [];
  return isIpAddress(address) && Number(bits) <= (address.includes(":") ? 128 : 32);
});

/** Whether a valid address or range reads only one way. From Kubernetes 1.36, no other is accepted. */
function isUnambiguous(text: string): boolean {
  const [address = "", bits = "128"] = text.trim().split("/");
  if (!isIpAddress(address)) return true;
  const isOdd = /^0\d/.test(bits) || (address.includes(":") ? /^::ffff:\d+\./i : /\b0\d/).test(address);
  return !isOdd && !bitsOf(address).includes("1", Number(bits));
}

function bitsOf(address: string): string {
  const binary = (number: string, width: number) => Number(number).toString(2).padStart(width, "0");
  if (!address.includes(":")) return address.replace(/(\d+)\.?/g, (_, part) => binary(part, 8));
  const halves = new URL(`http://[${address}]`).hostname.slice(1, -1).split("::");
  const [head = "", tail = ""] = halves.map((half) => half.replace(/(\w+):?/g, (_, part) => binary(`0x${part}`, 16)));
  return head.padEnd(128 - tail.length, "0") + tail;
}

export const strictAddress = textFormat(
  "no leading zeros, no IPv4 inside IPv6 and no host bits in a range, as Kubernetes 1.36 demands",
  isUnambiguous,
);

const CRON_WORD = /^@(?:yearly|annually|monthly|weekly|daily|midnight|hourly|every (?:[\d.]+(?:[nu\u00b5m]?s|m|h))+)$/;
const CRON_FIELDS = [
  { min: 0, max: 59 },
  { min: 0, max: 23 },
  { min: 1, max: 31 },
  { min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { min: 0, max: 6, names: "sun mon tue wed thu fri sat" },
];

function fitsCronField(term: string, { min, max, names = "" }: (typeof CRON_FIELDS)[number]): boolean {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(term);
  const [from = min, to = from] = (match?.slice(1) ?? [])
    .filter(Boolean)
    .map((word) => (/^\d+$/.test(word) ? Number(word) : min + names.split(" ").indexOf(word.toLowerCase())));
  return term === "" || (match !== null && min <= from && from <= to && to <= max);
}

export const cronSchedule = textFormat(
  'five fields such as "0 3 * * 1-5", or a word such as @daily; a zone goes in timeZone',
  isCronSchedule,
);

function isCronSchedule(text: string): boolean {
  const words = text.trim().split(/\s+/);
  if (words.length !== CRON_FIELDS.length) return CRON_WORD.test(text);
  return CRON_FIELDS.every((field, index) => words[index]?.split(",").every((term) => fitsCronField(term, field)));
}
