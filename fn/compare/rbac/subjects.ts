// Who can hold a permission.

import { asMap, asText, type Json } from "../../core/json.ts";
import type { ResourceRef } from "../../core/result.ts";

export const RBAC = "rbac.authorization.k8s.io";
const ALL_ACCOUNTS = "system:serviceaccounts";

export function account(namespace: string, name: string): ResourceRef {
  return { apiVersion: "v1", kind: "ServiceAccount", name, ...(namespace ? { namespace } : {}) };
}

function group(name: string): ResourceRef {
  return { apiVersion: `${RBAC}/v1`, kind: "Group", name };
}

export const AUTHENTICATED = group("system:authenticated");

/** A binding's subject. The User `system:serviceaccount:NAMESPACE:NAME` is read as that ServiceAccount. */
export function readSubject(subject: Json, namespace: string): ResourceRef | undefined {
  const fields = asMap(subject);
  const name = asText(fields.name);
  if (!name) return undefined;
  if (fields.kind === "ServiceAccount") return account(asText(fields.namespace) || namespace, name);
  if (fields.kind === "Group") return group(name);
  if (fields.kind !== "User") return undefined;
  const [, accountNamespace, accountName] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(name) ?? [];
  if (accountNamespace && accountName) return account(accountNamespace, accountName);
  return { apiVersion: `${RBAC}/v1`, kind: "User", name };
}

/** The groups that a subject, or each member of it, is certain to be in. */
export function groupsOf({ kind, name, namespace = "" }: ResourceRef): ResourceRef[] {
  if (kind === "ServiceAccount") return [group(`${ALL_ACCOUNTS}:${namespace}`), group(ALL_ACCOUNTS), AUTHENTICATED];
  if (kind === "User") return [name === "system:anonymous" ? group("system:unauthenticated") : AUTHENTICATED];
  if (name.startsWith(`${ALL_ACCOUNTS}:`)) return [group(ALL_ACCOUNTS), AUTHENTICATED];
  return name === AUTHENTICATED.name || name === "system:unauthenticated" ? [] : [AUTHENTICATED];
}
