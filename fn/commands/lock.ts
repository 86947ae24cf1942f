import { existsSync, statSync } from "node:fs";
import { asMap, child, equal, groupBy, isEmpty, type JsonMap, mergeKeys } from "../core/json.ts";
import { errorResult, Failure, hasErrors } from "../core/result.ts";
import type { PinUse } from "../engine/image-log.ts";
import { extraImages } from "../images/inventory/extra-images.ts";
import {
  checkLock,
  DIGESTS,
  type LockState,
  lockStateOf,
  missingIn,
  unusedIn,
  updatedLock,
} from "../images/inventory/lock-state.ts";
import { type Rewrite, rewriteDocuments } from "../io/rewrite.ts";
import { removeLeftovers } from "../io/writer.ts";
import { parseReference } from "../k8s/image-reference.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { type Registries, withRegistries } from "../registry/client/registries.ts";
import type { Config } from "../spec/config.ts";
import { type Command, type Reply, reply, type System, summary } from "./command.ts";
import { CONFIG_OPTIONS, type Options, UsageError } from "./options.ts";
import { applyOptions, NEEDS_CONFIG, withoutSummary } from "./run/apply-inputs.ts";
import { forEachImage } from "./run/each-image.ts";

export const lockCommand: Command = {
  usage: "lock -c CONFIG [PATH…]",
  summary: "write the digest of each image into the config",
  details:
    "It resolves the missing entries of registry.digests, and drops unused ones unless the config is optional, and so shared. It needs crane, unless with --check.",
  options: [...CONFIG_OPTIONS, "update", "prune", "check", "insecure"],
  takesPaths: true,
  run: lockAll,
};

/** An override's target does not exist before `copy`, and then has the digest of its source. */
async function resolve(registries: Registries, { key, source }: PinUse): Promise<string> {
  const ask = (image: string) =>
    registries.repositoryOf(image, "the registry").resolve(parseReference(image)?.tag ?? "latest");
  const digest = (await ask(key)) ?? (source && (await ask(source)));
  if (digest) return digest;
  throw new Failure(
    "image-missing",
    `${key}: the registry does not have it; correct its name or tag, or list it in registry.unpinned`,
  );
}

function checkWritable({ source }: Config): void {
  const { file } = source.document.origin;
  if (!existsSync(file) || !statSync(file).isFile() || source.base.length > 0 || isConfigMap(source))
    throw new UsageError(
      "lock writes into the config, so that must be a document of its own in a file, and no ConfigMap",
    );
}

/** Writes only the entries that this run adds, changes or drops, so that those of a run beside it stay. */
function lockRewrite({ config, written }: LockState, updated: JsonMap): Rewrite {
  const keys = Object.keys({ ...written, ...updated }).filter((key) => child(written, key) !== child(updated, key));
  return {
    read: config.source,
    field: DIGESTS,
    edit(current) {
      const merged = mergeKeys(
        asMap(current.get(DIGESTS)),
        keys.map((key) => [key, child(updated, key)] as const),
      );
      return current.with(DIGESTS, isEmpty(merged) ? undefined : merged);
    },
  };
}

async function lockAll(system: System, options: Options): Promise<Reply> {
  const [isCheck, isUpdate] = [options.flags.has("check"), options.flags.has("update")];
  if (isCheck && isUpdate) throw new UsageError("--check is offline, so it cannot go with --update");
  const { outcome, configs } = await applyOptions(system, options, {
    ...NEEDS_CONFIG,
    adjust: (config) => ({ ...config, allowMissingDigests: true }),
  });
  const results = withoutSummary(outcome);
  if (hasErrors(results)) return reply(results);
  const extras = extraImages(configs);
  const states = configs
    .filter(({ spec }) => spec.registry?.pin)
    .map((config) => lockStateOf(config, outcome, extras, options.flags.has("prune") || !config.spec.optional));
  if (states.length === 0)
    return reply([errorResult("invalid-config", "no config pins its images; add registry.pin: true")]);
  if (isCheck) return reply([...states.flatMap(checkLock), ...results]);
  for (const { config } of states) checkWritable(config);

  const wanted = [
    ...new Map(
      states.flatMap((state) => (isUpdate ? [...state.uses.values()] : missingIn(state))).map((use) => [use.key, use]),
    ).values(),
  ];
  const digests = new Map<string, string>();
  const resolveAll = (registries: Registries) => {
    const step = async (use: PinUse) => digests.set(use.key, await resolve(registries, use));
    return forEachImage(system, "resolving", wanted, step, ({ resourceRef, field }) => ({ resourceRef, field }));
  };
  const { failures = [] } =
    wanted.length > 0 ? await withRegistries(system.env, options.flags.has("insecure"), resolveAll) : {};
  if (failures.length > 0) return reply([...failures, ...results]);

  const changes = states
    .map((state) => ({ state, source: state.config.source, digests: updatedLock(state, digests) }))
    .filter((change) => !equal(change.digests, change.state.written));
  for (const [file, own] of groupBy(changes, ({ source }) => source.document.origin.file))
    rewriteDocuments(
      file,
      own.map(({ state, digests: now }) => lockRewrite(state, now)),
      "lock",
    );
  for (const { config } of states) removeLeftovers(config.source.document.origin.file);
  const counts = changes.map(({ state, digests: now, source }) => {
    const changed = Object.keys(state.written).filter((key) => child(now, key) && now[key] !== state.written[key]);
    return `${source.document.origin.file}: ${missingIn(state).length} added, ${changed.length} changed, ${unusedIn(state).length} dropped`;
  });
  return reply([...results, summary(counts.join("; ") || "the lock is up to date")]);
}
