// What every cluster's RBAC holds before a bundle is installed.

import type { JsonMap } from "../../core/json.ts";
import { type Permission, permissionsOfRules, USER_FACING_ROLES } from "./permission.ts";
import { RBAC } from "./subjects.ts";

export interface Role {
  /** The kind and name, and for a Role its namespace: `Role kube-system/reader`. */
  readonly id: string;
  readonly labels: JsonMap;
  readonly selectors: readonly JsonMap[];
  readonly permissions: readonly Permission[];
}

const aggregateTo = (name: string | undefined) => (name ? { [`${RBAC}/aggregate-to-${name}`]: "true" } : {});

/** view, edit and admin, which take in each other and any role with their label. Their own rules vary by version. */
export const AGGREGATED_ROLES = USER_FACING_ROLES.flatMap((name, index): Role[] => [
  {
    id: `ClusterRole ${name}`,
    labels: aggregateTo(USER_FACING_ROLES[index + 1]),
    selectors: [{ matchLabels: aggregateTo(name) }],
    permissions: [],
  },
  {
    id: `ClusterRole system:aggregate-to-${name}`,
    labels: aggregateTo(name),
    selectors: [],
    permissions: [{ on: "role", role: `ClusterRole ${name}` }],
  },
]);

const rule = (verbs: string[], group: string, ...resources: string[]) => ({ verbs, apiGroups: [group], resources });

/** The roles that bundles often bind, and whose rules are the same in every version. */
export const FIXED_ROLES: ReadonlyMap<string, readonly Permission[]> = new Map([
  ["ClusterRole cluster-admin", permissionsOfRules([rule(["*"], "*", "*"), { verbs: ["*"], nonResourceURLs: ["*"] }])],
  [
    "ClusterRole system:auth-delegator",
    permissionsOfRules([
      rule(["create"], "authentication.k8s.io", "tokenreviews"),
      rule(["create"], "authorization.k8s.io", "subjectaccessreviews"),
    ]),
  ],
  [
    "Role kube-system/extension-apiserver-authentication-reader",
    permissionsOfRules([
      { ...rule(["get", "list", "watch"], "", "configmaps"), resourceNames: ["extension-apiserver-authentication"] },
    ]),
  ],
]);

/** What anyone who is signed in may do. */
export const BASIC_PERMISSIONS = permissionsOfRules([
  rule(["create"], "authorization.k8s.io", "selfsubjectaccessreviews", "selfsubjectrulesreviews"),
  rule(["create"], "authentication.k8s.io", "selfsubjectreviews"),
  {
    verbs: ["get"],
    nonResourceURLs: "/api /api/* /apis /apis/* /healthz /livez /readyz /openapi /openapi/* /version /version/".split(
      " ",
    ),
  },
]);

/** Kubernetes' own resources that are in no namespace, as `resource.group`. */
export const CLUSTER_RESOURCES: ReadonlySet<string> = new Set(
  Object.entries({
    "": "componentstatuses groups namespaces nodes persistentvolumes users",
    "admissionregistration.k8s.io":
      "mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations",
    "apiextensions.k8s.io": "customresourcedefinitions",
    "apiregistration.k8s.io": "apiservices",
    "authentication.k8s.io": "selfsubjectreviews tokenreviews uids userextras",
    "authorization.k8s.io": "selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews",
    "certificates.k8s.io": "certificatesigningrequests clustertrustbundles signers",
    "flowcontrol.apiserver.k8s.io": "flowschemas prioritylevelconfigurations",
    "metrics.k8s.io": "nodes",
    "networking.k8s.io": "ingressclasses ipaddresses servicecidrs",
    "node.k8s.io": "runtimeclasses",
    [RBAC]: "clusterrolebindings clusterroles",
    "resource.k8s.io": "deviceclasses devicetaintrules resourcepoolstatusrequests resourceslices",
    "scheduling.k8s.io": "priorityclasses",
    "storage.k8s.io": "csidrivers csinodes storageclasses volumeattachments volumeattributesclasses",
    "storagemigration.k8s.io": "storageversionmigrations",
  }).flatMap(([group, resources]) => resources.split(" ").map((resource) => `${resource}.${group}`)),
);
