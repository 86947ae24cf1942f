// Some of Kubernetes' own controllers and its scheduler, at work on a test's API server.
import { join } from "node:path";
import { folder } from "../support/command.ts";
import { kubeconfigOf } from "./applier.ts";
import { daemon } from "./daemons.ts";

async function startComponent(server, program, ...flags) {
  const kubeconfig = join(folder({ kubeconfig: await kubeconfigOf(server) }), "kubeconfig");
  const { stop } = daemon(program, [`--kubeconfig=${kubeconfig}`, "--leader-elect=false", "--secure-port=0", ...flags]);
  return { kubeconfig, stop };
}

export const startControllers = (server, ...names) =>
  startComponent(server, "kube-controller-manager", `--controllers=${names}`, "--kube-api-qps=1000");

export const startScheduler = (server) => startComponent(server, "kube-scheduler");
