import { COMPONENT_FOLDERS, componentFiles } from "../../compile/component.ts";
import { asAdded } from "../../compile/plan.ts";
import { hasErrors } from "../../core/result.ts";
import { type Call, CHART_OPTIONS, UsageError } from "../call.ts";
import type { Reply } from "../reply.ts";
import { generateInto } from "../run/generated.ts";
import { compileInto } from "./into.ts";
import { trialBuild } from "./trial-build.ts";

export async function compileCommand(call: Call): Promise<Reply> {
  const [path, file] = [call.lastValue("to"), call.lastValue("into")];
  if (file && !path) return compileInto(call, file);
  if (file || !path) throw new UsageError("compile needs either --to DIR or --into FILE");
  const stray = CHART_OPTIONS.find((flag) => call.flags.has(flag));
  if (stray) throw new UsageError(`--${stray} is for a chart, so it needs --into FILE`);
  return generateInto(call, { path, subfolders: COMPONENT_FOLDERS }, ({ outcome, builds, besideConfigs }) => {
    const histories = asAdded(outcome.histories, besideConfigs);
    const { files, results } = componentFiles(histories);
    const found = hasErrors(results) || builds.length === 0 ? [] : trialBuild(builds, files, histories, call.env);
    return { files, results: [...found, ...results] };
  });
}
