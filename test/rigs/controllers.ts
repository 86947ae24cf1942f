// Some of Kubernetes' own controllers, at work on a test's API server.
import { join } from "node:path";
import { folder } from "../support/command.ts";
import { kubeconfigOf } from "./applier.ts";
import { daemon } from "./daemons.ts";

export async function startControllers(server, ...names) {
  const kubeconfig = join(folder({ kubeconfig: await kubeconfigOf(server) }), "kubeconfig");
  const { stop } = daemon("kube-controller-manager", [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${names}`,
    "--kube-api-qps=1000",
    "--leader-elect=false",
    "--secure-port=0",
  ]);
  return { kubeconfig, stop };
}
