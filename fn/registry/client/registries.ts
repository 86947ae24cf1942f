// The registries of one command. We ask them questions over HTTP, and crane moves the images between them.

import { memoize } from "../../core/memoize.ts";
import { Client } from "../../io/http/client.ts";
import type { Env } from "../../io/tools.ts";
import { parseReference, repositoryOfText } from "../../k8s/image-reference.ts";
import { Connection } from "./connection.ts";
import { Crane } from "./crane.ts";
import type { Side } from "./errors.ts";
import { Repository } from "./repository.ts";

export type RepositoryOf = (image: string, side: Side) => Repository;

/** Runs `use`, and closes the connections afterwards. Throws a Failure that says how to get crane, if it is missing. */
export async function withRegistries<Value>(
  env: Env,
  isInsecure: boolean,
  use: (repositoryOf: RepositoryOf) => Promise<Value>,
): Promise<Value> {
  await using client = new Client(env);
  using crane = new Crane(env, client);
  await crane.checkInstalled();
  const connectionTo = memoize((host: string) => new Connection(host, client, crane, isInsecure));
  const repositoriesOn = memoize((side: Side) =>
    memoize((name: string) => {
      const { host = "", path = "" } = parseReference(name) ?? {};
      return new Repository(connectionTo(host), path, side);
    }),
  );
  return await use((image, side) => repositoriesOn(side)(repositoryOfText(image)));
}
