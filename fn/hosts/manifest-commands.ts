// `render`, `diff` and `images`: three views of one run over plain manifests.
import { isTerminal } from "../io/descriptors.ts";
import { streamPieces } from "../kio/stream.ts";
import { actionOf } from "../outcome.ts";
import { listImages } from "../report/images.ts";
import { type Applied, applyInputs } from "./apply-inputs.ts";
import { InputReader, inputPaths } from "./inputs.ts";
import { chooseFormat, type Options } from "./options.ts";
import { Session } from "./session.ts";
import { type Reply, reply, STDOUT, type System } from "./system.ts";

const NO_CONFIG = "there is no config; name one with -c, or put an Overrides resource among the input";

async function applyOptions(system: System, options: Options, noConfig?: string): Promise<Applied> {
  const reader = new InputReader();
  const configFiles = reader.configFiles(options.configs);
  const given = reader.manifests(await inputPaths(options.paths, options.configs), configFiles);
  return applyInputs(new Session(system, options), reader, configFiles, given, noConfig);
}

/** For the commands whose own output says what happened. */
function withoutSummary({ outcome }: Applied) {
  return outcome.results.filter(({ code }) => code !== "summary");
}

export async function render(system: System, options: Options): Promise<Reply> {
  const { outcome } = await applyOptions(system, options, NO_CONFIG);
  return reply(outcome.results, () => streamPieces(outcome.resources));
}

export async function diff(system: System, options: Options): Promise<Reply> {
  const format = chooseFormat((await import("../report/diff.ts")).DIFF_FORMATS, options);
  const { NO_COLOR, FORCE_COLOR, TERM } = system.env;
  const colour = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : TERM !== "dumb" && (await isTerminal(STDOUT)));
  const applied = await applyOptions(system, options, NO_CONFIG);
  const { histories } = applied.outcome;
  const answer = reply(withoutSummary(applied), () => format(histories, colour));
  return options.flags.has("exit-code") && histories.some(actionOf) ? { ...answer, status: 1 } : answer;
}

export async function images(system: System, options: Options): Promise<Reply> {
  const format = chooseFormat((await import("../report/image-formats.ts")).IMAGE_FORMATS, options);
  const applied = await applyOptions(system, options);
  return reply(withoutSummary(applied), () => format(listImages(applied.outcome, applied.configs)));
}
