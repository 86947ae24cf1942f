import { existsSync, statSync } from "node:fs";
import { asMap, groupBy, isEmpty, mergeKeys } from "../core/json.ts";
import { errorResult, Failure, hasErrors } from "../core/result.ts";
import type { PinUse } from "../engine/image-log.ts";
import { extraImages } from "../images/inventory/extra-images.ts";
import { checkLock, DIGESTS, lockStateOf, lockUpdates } from "../images/inventory/lock-state.ts";
import { type Rewrite, rewriteDocuments } from "../io/rewrite.ts";
import { removeLeftovers } from "../io/writer.ts";
import { parseReference } from "../k8s/image-reference.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import type { Manifest } from "../kio/resource.ts";
import { type RepositoryOf, withRegistries } from "../registry/client/registries.ts";
import type { Config } from "../spec/config.ts";
import { type Call, UsageError } from "./call.ts";
import { type Reply, reply, summary } from "./reply.ts";
import { applyCall } from "./run/apply-inputs.ts";
import { forEachImage } from "./run/each-image.ts";

/** An override's target does not exist before `copy`, and then has the digest of its source. */
async function resolve(repositoryOf: RepositoryOf, { key, source }: PinUse): Promise<string> {
  const ask = (image: string) => repositoryOf(image, "the registry").resolve(parseReference(image)?.tag ?? "latest");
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
function lockRewrite({ source }: Config, updates: ReturnType<typeof lockUpdates>): Rewrite {
  function edit(current: Manifest): Manifest {
    const merged = mergeKeys(asMap(current.get(DIGESTS)), updates);
    return current.with(DIGESTS, isEmpty(merged) ? undefined : merged);
  }
  return { read: source, field: DIGESTS, edit };
}

export async function lockCommand(call: Call): Promise<Reply> {
  const [isCheck, isUpdate] = [call.flags.has("check"), call.flags.has("update")];
  if (isCheck && isUpdate) throw new UsageError("--check is offline, so it cannot go with --update");
  const { outcome, configs, results } = await applyCall(call, {
    adjust: (config) => ({ ...config, allowMissingDigests: true }),
  });
  if (hasErrors(results)) return reply(results);
  const extras = extraImages(configs);
  const states = configs
    .filter(({ spec }) => spec.registry?.pin)
    .map((config) => lockStateOf(config, outcome, extras, call.flags.has("prune")));
  if (states.length === 0)
    return reply([errorResult("invalid-config", "no config pins its images; add registry.pin: true")]);
  if (isCheck) return reply([...states.flatMap(checkLock), ...results]);
  for (const { config } of states) checkWritable(config);

  const uses = states.flatMap((state) => (isUpdate ? [...state.uses.values()] : state.missing));
  const wanted = [...new Map(uses.map((use) => [use.key, use])).values()];
  const digests = new Map<string, string>();
  const resolveAll = (repositoryOf: RepositoryOf) => {
    const step = async (use: PinUse) => digests.set(use.key, await resolve(repositoryOf, use));
    return forEachImage(call, "resolving", wanted, step, ({ resourceRef, field }) => ({ resourceRef, field }));
  };
  const { failures = [] } =
    wanted.length > 0 ? await withRegistries(call.env, call.flags.has("insecure"), resolveAll) : {};
  if (failures.length > 0) return reply([...failures, ...results]);

  const fileOf = ({ source }: Config) => source.document.origin.file;
  const changes = states
    .map((state) => ({ ...state, updates: lockUpdates(state, digests) }))
    .filter(({ updates }) => updates.length > 0);
  for (const [file, own] of groupBy(changes, ({ config }) => fileOf(config))) {
    const rewrites = own.map(({ config, updates }) => lockRewrite(config, updates));
    rewriteDocuments(file, rewrites, "lock");
  }
  for (const { config } of states) removeLeftovers(fileOf(config));
  const counts = changes.map(({ config, updates, missing, unused }) => {
    const changed = updates.length - missing.length - unused.length;
    return `${fileOf(config)}: ${missing.length} added, ${changed} changed, ${unused.length} dropped`;
  });
  return reply([...results, summary(counts.join("; ") || "the lock is up to date")]);
}
