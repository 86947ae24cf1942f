// The API server's rules for roles, bindings and admission webhooks.

import { asMap } from "../../core/json.ts";
import { dnsSubdomain, enumeration, exactly, pathSegment, range } from "../formats.ts";
import { within } from "../refusal.ts";
import { exactlyOne, forbid, has, is, need, placesOf, type RuleTable, restrict } from "./combinators.ts";

const RBAC = "rbac.authorization.k8s.io";

export function accessRules(): RuleTable {
  const needsNamespace = need("namespace", is("kind", "ServiceAccount"));
  const webhook = {
    formats: {
      failurePolicy: enumeration("Fail", "Ignore"),
      matchPolicy: enumeration("Exact", "Equivalent"),
      reinvocationPolicy: enumeration("Never", "IfNeeded"),
      sideEffects: enumeration("None", "NoneOnDryRun"),
      timeoutSeconds: range(1, 30),
      "rules.*.operations.*": enumeration("*", "CREATE", "UPDATE", "DELETE", "CONNECT"),
      "rules.*.scope": enumeration("*", "Cluster", "Namespaced"),
    },
  };
  return {
    V1PolicyRule: {
      constraints: [
        need("verbs"),
        need("apiGroups|resources", is("nonResourceURLs", undefined)),
        forbid("apiGroups|resources|resourceNames", has("nonResourceURLs")),
      ],
    },
    V1Role: { constraints: [forbid("rules.*.nonResourceURLs")] },
    V1RoleRef: { formats: { apiGroup: exactly(RBAC), kind: exactly("Role", "ClusterRole"), name: pathSegment } },
    V1ClusterRoleBinding: {
      formats: { "roleRef.kind": exactly("ClusterRole") },
      constraints: [
        (binding) =>
          placesOf(binding, "subjects.*").flatMap(([path, subject]) =>
            needsNamespace(asMap(subject)).map((error) => within(path, error)),
          ),
      ],
    },
    RbacV1Subject: {
      formats: { kind: exactly("ServiceAccount", "User", "Group") },
      constraints: [
        forbid("apiGroup", is("kind", "ServiceAccount")),
        restrict("name", dnsSubdomain, is("kind", "ServiceAccount")),
        restrict("apiGroup", exactly(RBAC), is("kind", "User", "Group")),
      ],
    },
    V1MutatingWebhook: webhook,
    V1ValidatingWebhook: webhook,
    AdmissionregistrationV1WebhookClientConfig: {
      formats: { "service.port": range(1, 65_535) },
      constraints: [exactlyOne("service", "url")],
    },
  };
}
