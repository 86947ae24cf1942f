// `env` beats `envFrom`. This stops where the config adds a source, and the vendor's variable hides one of its keys.

import { formatPath } from "../core/field.ts";
import { asList, asMap, child, equal, getIn, type Json, type JsonMap } from "../core/json.ts";
import { variablesFrom } from "../engine/config-maps.ts";
import type { Context } from "../engine/context.ts";
import { vendorContainer } from "../engine/select/containers.ts";
import { referencesOf } from "../k8s/variables.ts";
import { type Container, containersOf } from "../k8s/workloads.ts";
import { toFlowYaml } from "../yaml/write/emit.ts";

export function checkHiddenVariables(context: Context): void {
  const changed = context.workloads.filter(({ resource }) =>
    context.journal.changesIn(resource).some(({ field }) => field.includes("envFrom")),
  );
  for (const container of changed.flatMap(containersOf)) reportHidden(context, container);
}

function reportHidden(context: Context, container: Container): void {
  const { resource, podSpec } = container.workload;
  const vendor = vendorContainer(context, container);
  const isVendors = (list: string, entry: Json) => asList(child(vendor, list)).some((other) => equal(other, entry));
  const variables = asList(resource.get([...container.path, "env"])).map(asMap);
  for (const [index, source] of asList(resource.get([...container.path, "envFrom"])).entries()) {
    const cause = context.journal.causeOf(resource, [...container.path, "envFrom", index]);
    if (!cause || isVendors("envFrom", source)) continue;
    const offered = variablesFrom(context, resource, source);
    for (const [at, variable] of variables.entries()) {
      const value = offered.get(String(variable.name));
      if (value === undefined || !isVendors("env", variable) || passesOn(variable, source, value)) continue;
      const path = `${formatPath([...podSpec, container.path.at(-2) ?? ""])}[${container.name}].env[${variable.name}]`;
      const edit = { target: { kind: resource.ref.kind, name: resource.ref.name }, path, set: null };
      const message = `the vendor's variable ${variable.name} hides that key of this source; to remove it, add this under spec: edits: ${toFlowYaml([edit])}`;
      context.report("stop", "no-effect", message, cause, { resource, path: [...container.path, "env", at] });
    }
  }
}

/** Whether the variable has the source's value anyway, or is built from it. */
function passesOn(variable: JsonMap, source: Json, value: Json): boolean {
  const readsSource = ["configMap", "secret"].some((kind) => {
    const name = getIn(source, [`${kind}Ref`, "name"]);
    return name !== undefined && name === getIn(variable, ["valueFrom", `${kind}KeyRef`, "name"]);
  });
  const isEqual = !variable.valueFrom && (variable.value ?? "") === value;
  return isEqual || readsSource || referencesOf(variable).includes(String(variable.name));
}
