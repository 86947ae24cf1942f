// `controller-custom-certs` and `security`.

import type { JsonMap } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMount, mergeVolume, upsertEnv } from "../../engine/merge.ts";
import { selectMainContainers, selectNamed } from "./targets.ts";

const CERTS_FOLDER = "/custom-certs";

export function mountCustomCerts(context: Context): void {
  const { type, name } = context.config.spec["controller-custom-certs"] ?? {};
  if (!type || !name) return;
  const cause = ["controller-custom-certs"];
  const volume = `custom-certs-${name}`;
  const source: JsonMap = type === "Secret" ? { secret: { secretName: name } } : { configMap: { name } };
  for (const container of selectMainContainers(context, "controller", cause)) {
    mergeVolume(context, container.workload, { name: volume, ...source }, cause);
    mergeMount(context, container, { name: volume, mountPath: CERTS_FOLDER }, cause);
    upsertEnv(context, container, { name: "SSL_CERT_DIR", value: CERTS_FOLDER }, cause);
  }
}

/** The guard in each queue proxy reads its pod's annotations from a mounted file. */
export function enableSecurityGuard(context: Context): void {
  const { security } = context.config.spec;
  if (!security?.securityGuard?.enabled) return;
  const cause = ["security", "securityGuard", "enabled"];
  for (const features of selectNamed(context, "", "ConfigMap", "config-features", cause)) {
    context.set(features, ["data", "queueproxy.mount-podinfo"], "allowed", cause);
  }
}
