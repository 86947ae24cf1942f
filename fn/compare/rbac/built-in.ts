// What every cluster's RBAC holds before a bundle is installed.

import type { JsonMap } from "../../core/json.ts";
import { onResources, onUrls, type Permission, USER_FACING_ROLES } from "./permission.ts";
import { RBAC } from "./subjects.ts";

export interface Role {
  /** The kind and name, and for a Role its namespace: `Role kube-system/reader`. */
  readonly id: string;
  readonly labels?: JsonMap;
  readonly selectors?: readonly JsonMap[];
  readonly permissions: readonly Permission[];
}

const aggregateTo = (name: string | undefined) => (name ? { [`${RBAC}/aggregate-to-${name}`]: "true" } : {});

/** view, edit and admin, each of which aggregates the one before and any role with its label. Their rules vary by version. */
export const AGGREGATED_ROLES = USER_FACING_ROLES.flatMap((name, index): Role[] => {
  const [id, labels] = [`ClusterRole ${name}`, aggregateTo(name)];
  return [
    { id, labels: aggregateTo(USER_FACING_ROLES[index + 1]), selectors: [{ matchLabels: labels }], permissions: [] },
    { id: `ClusterRole system:aggregate-to-${name}`, labels, permissions: [{ on: "role", role: id }] },
  ];
});

/** The roles that bundles often bind, and whose rules are the same in every version. */
export const FIXED_ROLES: Readonly<Record<string, readonly Permission[]>> = {
  "ClusterRole cluster-admin": [...onResources(["*"], ["*"], ["*"]), ...onUrls(["*"], ["*"])],
  "ClusterRole system:auth-delegator": [
    ...onResources(["create"], ["authentication.k8s.io"], ["tokenreviews"]),
    ...onResources(["create"], ["authorization.k8s.io"], ["subjectaccessreviews"]),
  ],
  "Role kube-system/extension-apiserver-authentication-reader": [
    ...onResources(["get", "list", "watch"], [""], ["configmaps"], ["extension-apiserver-authentication"]),
  ],
};

const PUBLIC_URLS = "/api /api/* /apis /apis/* /healthz /livez /readyz /openapi /openapi/* /version /version/";

/** What every authenticated user may do. */
export const BASIC_ROLE: Role = {
  id: "basic",
  permissions: [
    ...onResources(["create"], ["authorization.k8s.io"], ["selfsubjectaccessreviews", "selfsubjectrulesreviews"]),
    ...onResources(["create"], ["authentication.k8s.io"], ["selfsubjectreviews"]),
    ...onUrls(["get"], PUBLIC_URLS.split(" ")),
  ],
};

/** The built-in cluster-scoped resources, as `resource.group`. */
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
