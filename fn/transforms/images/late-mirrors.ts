// The mirrors' second pass, after every other entry. The first runs with the other image rules, so that an edit can
// name a mirrored image, and so that most configs need only one search.

import { asList, child, type Json } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { listedSites, type Search } from "../../images/find/index.ts";
import { spreadOver } from "../../images/rewrite.ts";
import { formsOf, type ImageSite } from "../../images/site.ts";
import { isRuleOutput } from "../../images/targets.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { type Registry, type Spec, sectionNamed } from "../../spec/schema/index.ts";
import { type Decided, mirrorChooser } from "./choose.ts";
import { withNamedVariables } from "./variables.ts";

/** Spares the second search for a config that has nothing like an image to write after the first. */
export function mayWriteImagesLate(spec: Spec, { find = [] }: Registry): boolean {
  const late = Object.entries(spec).filter(([section, value]) => !sectionNamed(section)?.isEarly && value !== true);
  return (
    late.length > 0 &&
    (Boolean(spec.edits) ||
      find.length > 0 ||
      /ima?g|repo|registry|hub|[\w)}][:/][\w$]|docker|podman|FROM /i.test(JSON.stringify(late)))
  );
}

/** Tells an image that a `replace` or `remove` looks for by upstream's name. The first pass leaves it to the second. */
export function soughtTest({ edits = [], workloads = [] }: Spec): (site: ImageSite) => boolean {
  const sought = [
    ...edits.flatMap(({ replace, remove }) => [child(replace, "from"), ...asList(remove as Json)]),
    ...workloads.flatMap(({ args = [] }) => args.flatMap(({ remove = [] }) => remove)),
  ].filter((text) => typeof text === "string");
  return ({ resource, path, text }) => {
    const name = sought.length > 0 && parseReference(text)?.name;
    return (
      !!name &&
      sought.some((text) => (text.includes(name) || name.startsWith(text)) && resource.spelling(path)?.includes(text))
    );
  };
}

/** The images that a mirror still moves. `first` are the decisions of the first pass. */
export function chooseLateMirrors(registry: Registry, search: Search, first: Decided, context: Context): Decided {
  const byMirror = mirrorChooser(registry, context);
  const isOutput = isRuleOutput(registry);
  const isFinal = (image: string) => isOutput(image) || image === context.config.spec.olm?.containerImage;
  const tried = new Set(first.map(([{ reference }]) => reference));
  return withNamedVariables(registry, listedSites(search)).flatMap((site): Decided => {
    const decision = site.certain && byMirror(site);
    if (!decision || decision.image === site.reference || (!site.lacks && spellingsOf(site).some(isFinal))) return [];
    // The first pass has said already that these fields cannot hold the name.
    return site.split && tried.has(site.reference) && !spreadOver(site.split, decision.image) ? [] : [[site, decision]];
  });
}

/** The targets that may have given a site its reference. Split fields keep their tag, and spell out Docker Hub. */
function spellingsOf(site: ImageSite): string[] {
  if (!site.split) return [site.reference];
  const forms = [...formsOf(site), site.reference.replace(/:[^:/]+(?=@)/, "")];
  return forms.flatMap((form) => [form, form.replace(/^docker\.io\//, ""), form.replace(/^docker\.io\/library\//, "")]);
}
