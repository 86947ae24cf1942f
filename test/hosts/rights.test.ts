// The rights that `compare` calls gained, against a real API server's RBAC. FUZZ_RUNS sets the number of upgrades.
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { compare } from "../../fn/compare/index.ts";
import { permissionsGained } from "../../fn/compare/rbac/gains.ts";
import { PermissionSet } from "../../fn/compare/rbac/permission.ts";
import { policyOf } from "../../fn/compare/rbac/policy.ts";
import { RBAC, readSubject } from "../../fn/compare/rbac/subjects.ts";
import { setIn } from "../../fn/core/json.ts";
import { apply, readManifests } from "../../fn/index.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { connectApplier } from "../rigs/applier.ts";
import { startControllers } from "../rigs/controllers.ts";
import { binding, rbac } from "../support/rbac.ts";
import { stream } from "../support/yaml.ts";

const UPGRADES = Number(process.env.FUZZ_RUNS ?? 30);
const QUESTIONS_A_SUBJECT = 25;
const CAN_I_SAMPLE = 20;
/** Every server has these. */
const NAMESPACES = ["default", "kube-node-lease"];

let server;
let applier;
let controllers;
beforeAll(async () => {
  server = await startApiServer();
  applier = await connectApplier(server);
  controllers = await startControllers(server, "clusterrole-aggregation");
});
afterAll(async () => {
  await Promise.all([controllers?.stop(), applier?.close()]);
  await server?.stop();
});

const oneOf = fc.constantFrom;
const some = (...values) => fc.subarray(values, { minLength: 1, maxLength: 2 });
const several = (item, minLength, maxLength) => fc.array(item, { minLength, maxLength });
const verbs = some("get", "list", "delete", "*");
const resourceRule = fc.record({
  verbs,
  apiGroups: some("", "apps", "*"),
  resources: some("pods", "pods/status", "pods/*", "*/status", "deployments", "nodes", "*"),
  resourceNames: oneOf([], [], ["a"], ["a", "b"]),
});
const urlRule = fc.record({ verbs, nonResourceURLs: some("/logs", "/logs/*", "/logs/a", "/log*", "*") });
const clusterRules = several(fc.oneof(resourceRule, resourceRule, urlRule), 0, 3);
const anyBinding = fc.record({
  role: oneOf("plain", "other", "inner", "outer", "local", "inner", "outer", "cluster-admin"),
  namespace: oneOf(undefined, undefined, ...NAMESPACES),
  subjects: some("account", "accountAsUser", "user", "group"),
});
/** The choices that make a release. The role `inner` aggregates plain roles, and `outer` may also aggregate `inner`. */
const CHOICES = {
  plain: clusterRules,
  other: clusterRules,
  ownRules: several(resourceRule, 0, 1),
  local: several(resourceRule, 1, 2),
  plainPart: oneOf("a", "b", "c"),
  otherPart: oneOf("a", "b", "c"),
  innerTakes: some("a", "b", "c"),
  outerTakes: some("a", "inner"),
  first: anyBinding,
  second: anyBinding,
  more: several(anyBinding, 0, 2),
};
const anyUpgrade = fc.tuple(fc.record(CHOICES), fc.record(CHOICES, { requiredKeys: [] }));

const anyQuestion = fc.oneof(
  {
    weight: 1,
    arbitrary: fc.record({
      on: oneOf("url"),
      verb: oneOf("get", "delete"),
      url: oneOf("/logs", "/logs/a", "/logs/b", "/login"),
    }),
  },
  {
    weight: 5,
    arbitrary: fc
      .tuple(
        oneOf("get", "list", "delete", "patch"),
        oneOf(
          ["", "pods"],
          ["", "pods/status"],
          ["", "nodes"],
          ["apps", "deployments"],
          ["apps", "deployments/status"],
        ),
        oneOf(undefined, "a", "b"),
        oneOf(undefined, ...NAMESPACES),
      )
      .map(([verb, [group, resource], name, namespace]) => ({
        on: "resource",
        verb,
        group,
        resource,
        name,
        namespace: resource === "nodes" ? undefined : namespace,
      })),
  },
);

/** Each upgrade has names of its own, so that one server holds them all. */
const subjectsOf = (id) => ({
  account: { kind: "ServiceAccount", namespace: id, name: "web" },
  accountAsUser: { kind: "User", name: `system:serviceaccount:${id}:web` },
  user: { kind: "User", name: id },
  group: { kind: "Group", name: `system:serviceaccounts:${id}` },
});

function releaseOf(id, choices) {
  const clusterRole = (name, part, rules, takes) =>
    rbac("ClusterRole", `${id}-${name}`, {
      metadata: { labels: { [id]: part } },
      rules,
      aggregationRule: takes && {
        clusterRoleSelectors: [{ matchExpressions: [{ key: id, operator: "In", values: takes }] }],
      },
    });
  const bindings = [choices.first, choices.second, ...choices.more].map(({ role, namespace, subjects }, index) => {
    const holders = subjects.map((subject) => subjectsOf(id)[subject]);
    const name = role === "cluster-admin" ? role : `${id}-${role}`;
    return role === "local"
      ? binding(`${id}-${index}`, ["Role", name], holders, NAMESPACES[0])
      : binding(`${id}-${index}`, ["ClusterRole", name], holders, namespace);
  });
  return [
    clusterRole("plain", choices.plainPart, choices.plain),
    clusterRole("other", choices.otherPart, choices.other),
    clusterRole("inner", "inner", choices.ownRules, choices.innerTakes),
    clusterRole("outer", "outer", undefined, choices.outerTakes),
    rbac("Role", `${id}-local`, { metadata: { namespace: NAMESPACES[0] }, rules: choices.local }),
    ...bindings,
  ];
}

/** The rights that stand for a gain on the server. The only role of the cluster's in these releases is cluster-admin. */
function spelledOut(right) {
  if (right.on !== "role") return [right];
  const all = { on: "resource", verb: "*", group: "*", resource: "*", namespace: right.namespace };
  return right.namespace ? [all] : [all, { on: "url", verb: "*", url: "*" }];
}

/** A request that only this right, or a wider one, allows: each wildcard becomes a word that no rule has. */
const witnessOf = (right) => JSON.parse(JSON.stringify(right).replaceAll("*", "unheard"));

function questionsOn(id, releases, seed) {
  const [before, after] = releases.map((release) => readManifests(stream(release)).resources);
  const policies = { before: policyOf(before), after: policyOf(after) };
  const reported = compare(apply(before, []), apply(after, []), []).privileges.map(({ resource }) => resource);
  const { account, user, group } = subjectsOf(id);
  const gainsOf = (entry) =>
    permissionsGained(policies, readSubject(entry, "")).flatMap(({ namespaces, permissions }) =>
      (namespaces.length > 0 ? namespaces : [undefined]).flatMap((namespace) =>
        permissions.map((right) => ({ ...right, namespace })),
      ),
    );
  const members = [group.name, "system:serviceaccounts"];
  return [
    { entry: account, user: `system:serviceaccount:${id}:web`, groups: members, inherited: gainsOf(group) },
    { entry: group, user: `system:serviceaccount:${id}:another`, groups: members, inherited: [] },
    { entry: user, user: id, groups: [], inherited: [] },
  ].flatMap(({ entry, inherited, ...asker }, index) => {
    const [subject, own] = [readSubject(entry, ""), gainsOf(entry)];
    (own.length > 0 ? expect(reported) : expect(reported).not).toContainEqual(subject);
    const gains = [...own, ...inherited].flatMap(spelledOut);
    const gainsIn = (namespace) => gains.filter((gain) => !gain.namespace || gain.namespace === namespace);
    const sampled = fc.sample(anyQuestion, { seed: seed * 3 + index, numRuns: QUESTIONS_A_SUBJECT });
    return [
      ...sampled.map((right) => ({
        ...asker,
        right,
        ours: [policies.before, policies.after].map((policy) => policy.allows(subject, right, right.namespace)),
        isReported: new PermissionSet(gainsIn(right.namespace)).allows(right),
      })),
      // Each reported right must hold a request that is allowed now, and was not before.
      ...own.map((gain) => ({ ...asker, right: witnessOf(spelledOut(gain)[0]), ours: [false, true], isWitness: true })),
    ];
  });
}

/** Replaces the roles and bindings of the last call, and waits until aggregation has come to rest. */
async function install(manifests) {
  const root = `/apis/${RBAC}/v1`;
  const namespaced = NAMESPACES.flatMap((name) => [`namespaces/${name}/roles`, `namespaces/${name}/rolebindings`]);
  for (const collection of ["clusterroles", "clusterrolebindings", ...namespaced])
    expect(await applier.request("DELETE", `${root}/${collection}?labelSelector=generated`)).toMatchObject({
      isAccepted: true,
    });
  const add = async (manifest) => {
    const { isAccepted, answer } = await applier.apply(setIn(manifest, ["metadata", "labels", "generated"], "true"));
    expect(isAccepted, answer.message).toBe(true);
  };
  await Promise.all(manifests.map(add));
  const takesView = { clusterRoleSelectors: [{ matchLabels: { [`${RBAC}/aggregate-to-view`]: "true" } }] };
  await add(rbac("ClusterRole", "last", { aggregationRule: takesView }));
  const rulesOfLast = async () => (await applier.request("GET", `${root}/clusterroles/last`)).answer.rules;
  await expect.poll(rulesOfLast, { timeout: 120_000, interval: 250 }).toBeTruthy();
  const state = async () => JSON.stringify((await applier.request("GET", `${root}/clusterroles`)).answer.items);
  for (let earlier, now = await state(); now !== earlier; now = await state()) {
    earlier = now;
    await sleep(2000);
  }
}

async function review({ user, groups, right: { on, verb, url, resource: path = "", ...rest } }) {
  const [resource, subresource] = path.split("/");
  const attributes =
    on === "url"
      ? { nonResourceAttributes: { verb, path: url } }
      : { resourceAttributes: { verb, resource, subresource, ...rest } };
  const { answer } = await applier.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {
    spec: { user, groups: [...groups, "system:authenticated"], ...attributes },
  });
  return answer.status.allowed;
}

/** The server works out the user's groups itself here. */
async function canI({ user, right: { verb, url, group, resource: path = "", name, namespace } }) {
  const [resource, subresource = ""] = path.split("/");
  const target = `${resource}${group ? `.${group}` : ""}${name ? `/${name}` : ""}`;
  const scope = namespace ? `--namespace=${namespace}` : "--all-namespaces";
  const args = url ? [url] : [target, `--subresource=${subresource}`, scope];
  const { stdout, stderr } = await server.kubectl(["auth", "can-i", `--as=${user}`, verb, ...args]);
  expect(stdout, stderr).toMatch(/^(?:yes|no)\b/);
  return stdout.startsWith("yes");
}

test("what is reported as gained is what the server newly allows", async ({ annotate }) => {
  const upgrades = fc
    .sample(anyUpgrade, { seed: 1, numRuns: UPGRADES })
    .map(([old, changes], index) => [old, { ...old, ...changes }].map((choices) => releaseOf(`u${index}`, choices)));
  const questions = upgrades.flatMap((releases, index) => questionsOn(`u${index}`, releases, index));
  const sample = [true, false].flatMap((isReported) => {
    const pool = questions.filter((question) => question.isReported === isReported);
    return fc.sample(oneOf(...pool), { seed: 1, numRuns: CAN_I_SAMPLE / 2 });
  });
  const asked = [...questions, ...sample].map((question) => ({ ...question, theirs: [] }));
  for (const side of [0, 1]) {
    await install(upgrades.flatMap((releases) => releases[side]));
    const answers = await Promise.all(questions.map(review));
    for (const question of sample) answers.push(await canI(question));
    for (const [index, answer] of answers.entries()) asked[index].theirs.push(answer);
  }

  const gained = asked.filter(({ theirs: [before, after] }) => !before && after);
  expect(asked.filter(({ ours, theirs }) => String(ours) !== String(theirs))).toEqual([]);
  expect(gained.filter(({ isReported }) => isReported === false)).toEqual([]);
  expect(asked.filter(({ isReported, theirs: [, after] }) => isReported && !after)).toEqual([]);
  expect(gained.filter(({ isWitness }) => !isWitness).length).toBeGreaterThan(UPGRADES);
  await annotate(
    `${questions.length * 2} reviews and ${sample.length * 2} can-i questions, about ${gained.length} gains`,
  );
});
