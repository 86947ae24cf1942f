import type { Context } from "../engine/context.ts";
import { checkExceptions } from "../engine/select/index.ts";
import type { Resource } from "../kio/resource.ts";
import { editConfigMaps } from "./config.ts";
import { setResources, setVariables } from "./containers.ts";
import { applyEdits, applyRenames } from "./edits/index.ts";
import { applyImageRules, finishImageRules } from "./images/index.ts";
import { mergeCommonMetadata, mergeNamespaceMetadata } from "./metadata.ts";
import { moveNamespace } from "./namespace/move.ts";
import { applyPatches } from "./patches.ts";
import { pinImages } from "./pins.ts";
import { addPullSecrets, keepAccountPullSecrets } from "./pull-secrets.ts";
import { removeResources } from "./remove.ts";
import { editBudgets, editServices } from "./services-and-budgets.ts";
import { addSidecars } from "./sidecars.ts";
import { orderVariables } from "./variable-order.ts";
import { reviseDefaults } from "./workloads/defaults.ts";
import { editWorkloads } from "./workloads/index.ts";
import { setHighAvailability } from "./workloads/replicas.ts";

/** Applies the sections of a config. Their order is part of the interface, and each entry must be idempotent. */
export function runTransforms(context: Context, ofOperators: readonly ((context: Context) => void)[]): void {
  const { spec } = context.config;
  const hasMetadata = spec.labels || spec.annotations;
  const isNew = (resource: Resource) => !context.journal.original(resource);
  if (spec.namespace) moveNamespace(context);
  if (spec.edits) applyRenames(context);
  // Early, so that a `labelSelector` sees these labels, and entries for one resource win.
  if (hasMetadata) mergeCommonMetadata(context, context.resources);
  if (spec.commonMetadata) checkExceptions(context, spec.commonMetadata, ["commonMetadata"]);
  if (spec.remove) removeResources(context);
  if (spec.namespace) mergeNamespaceMetadata(context);
  if (spec["high-availability"]) setHighAvailability(context);
  if (spec.workloads) addSidecars(context);
  const firstPass = applyImageRules(context);
  if (spec.registry?.imagePullSecrets?.length) addPullSecrets(context);
  if (spec.config) editConfigMaps(context);
  if (spec.resources) setResources(context);
  if (spec.env) setVariables(context);
  if (spec.workloads) editWorkloads(context);
  if (spec.registry || spec.workloads) keepAccountPullSecrets(context);
  if (spec.env || spec.workloads) orderVariables(context);
  if (spec.services) editServices(context);
  if (spec.podDisruptionBudgets) editBudgets(context);
  if (hasMetadata) mergeCommonMetadata(context, context.resources.filter(isNew));
  for (const transform of ofOperators) transform(context);
  if (spec.patches) applyPatches(context);
  if (spec.edits) applyEdits(context);
  if (spec.patches || spec.edits) reviseDefaults(context);
  if (firstPass) finishImageRules(context, firstPass);
  if (spec.registry?.pin) pinImages(context);
}
