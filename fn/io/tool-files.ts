// The YAML and JSON files that lie beside manifests, and belong to other tools.

import { basename } from "node:path";

/** Names without their extension. */
const TOOL_NAMES = [
  // Helm and kustomize
  /^(?:chart|requirements|helmfile|artifacthub-(?:repo|pkg)|ct|cr|lintconf|kustomization|kustomize-?config)$/,
  /(?:^|[-_.])values(?:$|[-_.])/,
  // CI
  /^(?:azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec|appveyor|codecov|codefresh|action|dependabot|renovate)(?:$|[-.])/,
  // Builds and documentation
  /^(?:(?:docker-)?compose|skaffold|devspace|taskfile|goreleaser|mkdocs|tsconfig|jsconfig|jsonnetfile)(?:$|[-.])/,
  /^(?:package|package-lock|pnpm-lock|pnpm-workspace|composer|biome|cspell|lefthook|devbox|devcontainer|vendir\.lock)$/,
  // Descriptions of an API or a file format
  /^(?:openapi|swagger)$|\.schema$/,
];

export function isToolFile(path: string): boolean {
  const name = basename(path).toLowerCase();
  return name.startsWith(".") || TOOL_NAMES.some((pattern) => pattern.test(name.replace(/\.\w+$/, "")));
}
