import { isKind, type Resource } from "../kio/resource.ts";

export function isService(resource: Resource): boolean {
  return isKind(resource, "", "Service");
}
