// What a command shows on stderr while it uses the network.

export interface Progress {
  /** A line that the next one replaces. Only a terminal shows it. */
  transient(text: string): void;
  done(text: string): void;
}

let onWait: ((line: string) => void) | undefined;

/** Tells the user why nothing seems to happen. */
export function announceWait(line: string): void {
  onWait?.(line);
}

/** Runs `step`, and shows each wait that is announced meanwhile, once. */
export function withProgress<Value>(
  stderr: NodeJS.WriteStream,
  step: (progress: Progress) => Promise<Value>,
): Promise<Value> {
  const erase = stderr.isTTY ? "\r\x1b[K" : "";
  const transient = (text: string) => erase && stderr.write(erase + text);
  const done = (text: string) => stderr.write(`${erase}${text}\n`);
  const shown = new Set<string>();
  onWait = (line) => !shown.has(line) && shown.add(line) && done(line);
  return step({ transient, done }).finally(() => {
    onWait = undefined;
    transient("");
  });
}
