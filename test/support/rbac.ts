// Roles and bindings to build test input from.
import { RBAC } from "../../fn/compare/rbac/subjects.ts";
import { resource } from "./manifests.ts";

export const rbac = (kind, name, body) => resource(`${RBAC}/v1`, kind, name, body);

/** A ClusterRoleBinding, or with a namespace a RoleBinding. */
export function binding(name, [kind, role], subjects, namespace) {
  return rbac(namespace ? "RoleBinding" : "ClusterRoleBinding", name, {
    metadata: namespace && { namespace },
    roleRef: { apiGroup: RBAC, kind, name: role },
    subjects,
  });
}
