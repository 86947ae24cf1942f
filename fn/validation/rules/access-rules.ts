// The API server's rules for roles, bindings and admission webhooks.

import { dnsSubdomain, enumeration, exactly, pathSegment, portNumber, range } from "../formats.ts";
import { exactlyOneOf, forbidden, type RuleTable, required, when } from "./combinators.ts";

export function accessRules(): RuleTable {
  const rbacGroup = exactly("rbac.authorization.k8s.io");
  const webhook = {
    failurePolicy: enumeration("Fail", "Ignore"),
    matchPolicy: enumeration("Exact", "Equivalent"),
    reinvocationPolicy: enumeration("Never", "IfNeeded"),
    sideEffects: enumeration("None", "NoneOnDryRun"),
    timeoutSeconds: range(1, 30),
    "rules.*.operations.*": enumeration("*", "CREATE", "UPDATE", "DELETE", "CONNECT"),
    "rules.*.scope": enumeration("*", "Cluster", "Namespaced"),
  };
  return {
    V1PolicyRule: {
      verbs: required,
      "apiGroups|resources": when("nonResourceURLs is unset", required),
      "apiGroups|resources|resourceNames": when("nonResourceURLs is set", forbidden),
    },
    V1Role: { "rules.*.nonResourceURLs": forbidden },
    V1RoleRef: { apiGroup: rbacGroup, kind: exactly("Role", "ClusterRole"), name: pathSegment },
    V1ClusterRoleBinding: {
      "roleRef.kind": exactly("ClusterRole"),
      "subjects.*": { namespace: when("kind is ServiceAccount", required) },
    },
    RbacV1Subject: {
      kind: exactly("ServiceAccount", "User", "Group"),
      apiGroup: [when("kind is ServiceAccount", forbidden), when("kind is User or Group", rbacGroup)],
      name: when("kind is ServiceAccount", dnsSubdomain),
    },
    V1MutatingWebhook: webhook,
    V1ValidatingWebhook: webhook,
    AdmissionregistrationV1WebhookClientConfig: { "service.port": portNumber, self: exactlyOneOf("service", "url") },
  };
}
