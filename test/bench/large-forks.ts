// Generated forks in which every resource differs, to see how `derive` grows.
import { configMap, container, deployment } from "../support/manifests.ts";

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const app = (index, fields, spec) => deployment(`app-${index}`, [container(`app-${index}`, fields)], { spec });
const settings = (name, index) => configMap(name, { id: `${index}`, owner: `team-${index}`, level: "info", zone: "a" });

/** Each gives upstream and the fork for a count of resources. */
export const LARGE_FORKS = {
  "Deployments, each with its own changes": (count) => [
    many(count, (index) => app(index, { args: ["--level=info"] }, { replicas: 1 })),
    many(count, (index) =>
      app(
        index,
        {
          image: `mirror.example/acme/app-${index}:1`,
          args: ["--level=debug"],
          env: [{ name: "SHARD", value: `${index}` }],
        },
        { replicas: 2 + (index % 3), revisionHistoryLimit: index + 1 },
      ),
    ),
  ],
  "Deployments, each with its own image": (count) => [
    many(count, (index) => app(index)),
    many(count, (index) => app(index, { image: `mirror.example/team-${index}/site:2` })),
  ],
  "ConfigMaps with a new prefix": (count) => [
    many(count, (index) => settings(`app-${index}`, index)),
    many(count, (index) => settings(`own-app-${index}`, index)),
  ],
  "ConfigMaps with unrelated names": (count) => [
    many(count, (index) => settings(`app-${index}`, index)),
    many(count, (index) => settings(`own${count - index}x`, index)),
  ],
};
