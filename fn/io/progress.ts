// What a command shows on stderr while it uses the network. A process runs one command, so the state is the module's own.

const ERASE_LINE = "\r\x1b[K";

let stream: NodeJS.WriteStream | undefined;
let current = "";
const announced = new Set<string>();

/** With `using`, the last progress line is erased at the end of the block. */
export function progressOn(stderr: NodeJS.WriteStream): Disposable {
  stream = stderr;
  return { [Symbol.dispose]: () => showProgress("") };
}

/** A line that the next one replaces. Only a terminal shows it. */
export function showProgress(line: string): void {
  if (stream?.isTTY && line !== current) stream.write(ERASE_LINE + line);
  current = line;
}

/** A line that stays, such as why nothing seems to happen. Each is shown once. */
export function announce(line: string): void {
  showProgress("");
  if (!announced.has(line)) stream?.write(`${line}\n`);
  announced.add(line);
}
