export const HELP = `apply-overrides: change images, config and workloads in other people's Kubernetes manifests.

Usage:
  apply-overrides < RESOURCE_LIST              the KRM function, for kustomize and kpt
  apply-overrides render [-c CONFIG] [PATH…]   print the manifests with the overrides in them
  apply-overrides diff   [-c CONFIG] [PATH…]   show each change and the config entry behind it
  apply-overrides images [-c CONFIG] [PATH…]   list every image and where it stands
  apply-overrides fetch  -c CONFIG             download what the config loads into the store
  apply-overrides argocd                       generate manifests as an Argo CD plugin
  apply-overrides schema                       print the config's JSON Schema

PATH is a file, a folder, or - for stdin, which is the default. Without -c, the configs
among the input are used.

Flags:
  -c, --config FILE      an Overrides, KnativeEventing or KnativeServing resource; repeatable
      --set PATH=VALUE   set a field of the spec, such as workloads.web.replicas=2; repeatable
      --strict           fail on an entry that matches nothing, and on an unknown field
      --no-strict        only warn of those
      --releases DIR     the release store
      --fetch            download what the store lacks
  -o, --output FORMAT    diff: fields, unified, json    images: table, list, pairs, json
      --exit-code        diff: exit with 1 if anything changes
  -h, --help
      --version

Environment:
  APPLY_OVERRIDES_SET        one PATH=VALUE a line; --set wins over it
  APPLY_OVERRIDES_RELEASES   as --releases
  APPLY_OVERRIDES_FETCH=1    as --fetch

A config:
  apiVersion: apply-overrides.dev/v1alpha1
  kind: Overrides
  metadata: {name: site}
  spec:
    registry:
      mirrors: {"*": registry.corp/mirror}
    workloads:
    - {name: web, replicas: 3}

Exit codes: 0 success, 1 an error result, 2 a wrong call.
`;
