// docs/reference.md, from the JSON Schema.

const PREAMBLE = `# Reference

Every field of \`spec\`. To choose among them, start at [Which field?](which-field.md). A \`V1…\` type is Kubernetes' own,
and a glob is a name in which \`*\` stands for any text. This page is generated from the schema in \`fn/spec\`.

[Older spellings](#older-spellings), [Knative's spellings](#knatives-spellings) and [its own settings](#settings-of-knative-itself)
stand at the end. You need the last two only to read or write a resource of the Knative operator.
`;
/** A description that starts with one of these sets its field apart, under this text. */
const ALIASES = {
  "An older spelling": `## Older spellings

These stay supported. The Knative operator does not have them.
`,
  "Knative's ": `## Knative's spellings

These fields work in every kind of config, and stay supported. They are the Knative operator's names for jobs that the
fields above also do.
`,
};
const aliasOf = (description) => Object.keys(ALIASES).find((start) => description.startsWith(start));
/** What \`except\` holds is said once, and not under each section. */
const SELECTOR = `A **selector**, as in \`except\`, has any of \`apiVersion\`, \`kind\`, \`name\`, \`namespace\` and \`labelSelector\`.
`;
const table = (rows) =>
  rows.length > 0 ? ["", "| Field | Type | Meaning |", "| --- | --- | --- |", ...rows.map(({ text }) => text)] : [];
const WORDS = { string: "text", integer: "whole number", array: "list", object: "map" };

export function referencePage(schema) {
  const definitionOf = (node) => (node.$ref ?? node.allOf?.[0].$ref)?.split("/").at(-1);
  function resolve(node) {
    const name = definitionOf(node);
    if (!name) return node;
    return name.startsWith("V1")
      ? { ...node, model: name.replace(/Part$/, "") }
      : { ...schema.definitions[name], ...node, $ref: undefined, allOf: undefined };
  }

  function typeOf(given) {
    if (definitionOf(given) === "Selector") return "selector";
    const node = resolve(given);
    if (node.model) return `\`${node.model}\``;
    if (node.enum)
      return node.enum
        .filter(Boolean)
        .map((value) => `\`${value}\``)
        .join(", ");
    if (node.anyOf) return [...new Set(node.anyOf.filter(({ type }) => type !== "null").map(typeOf))].join(" or ");
    if (node.items) return `list of ${typeOf(node.items)}`;
    if (node.title) return `\`${node.title}\` with the fields below`;
    const [type] = [node.type ?? "anything"].flat();
    return node.additionalProperties ? `map of ${typeOf(node.additionalProperties)}` : (WORDS[type] ?? type);
  }

  /** Kubernetes' own fields have no description here, and get no row. */
  function rows(given, path, aliasAbove) {
    if (definitionOf(given) === "Selector") return [];
    const node = resolve(given);
    if (node.items) return rows(node.items, `${path}[]`, aliasAbove);
    if (node.anyOf) return node.anyOf.flatMap((choice) => rows(choice, path, aliasAbove));
    return Object.entries(node.properties ?? {}).flatMap(([key, field]) =>
      rowsOf(`${path}.${key}`, field, aliasAbove, node.required?.includes(key)),
    );
  }

  function rowsOf(name, field, aliasAbove, isRequired) {
    const { description } = resolve(field);
    if (!description) return [];
    const alias = aliasAbove || aliasOf(description);
    const text = `| \`${name}\` | ${typeOf(field)}${isRequired ? ", required" : ""} | ${description} |`;
    // These two hold the same entries as the sections that they stand for.
    return [{ text, alias }, ...(["deployments", "envvar.overrides"].includes(name) ? [] : rows(field, name, alias))];
  }

  const sections = Object.entries(schema.properties.spec.properties).map(([name, section]) => {
    const kinds = schema.allOf
      .filter(({ then }) => then.properties.spec.propertyNames.enum.includes(name))
      .map((rule) => `\`${rule.if.properties.kind.const}\``);
    const isCommon = kinds.length === schema.allOf.length;
    const [own, ...fields] = rowsOf(name, section, false);
    const scope = isCommon ? "" : ` Only in ${kinds.join(" and ")}.`;
    const lines = [
      `${isCommon ? "##" : "###"} ${name}`,
      "",
      section.description,
      "",
      `Type: ${typeOf(section)}.${scope}`,
    ];
    const text = [...lines, ...table(fields.filter(({ alias }) => !alias || !isCommon)), ""].join("\n");
    return {
      isCommon,
      text: own.alias ? [] : text,
      aliases: isCommon ? [own, ...fields].filter(({ alias }) => alias) : [],
    };
  });
  const textsOf = (isCommon) => sections.filter((section) => section.isCommon === isCommon).flatMap(({ text }) => text);
  return [
    PREAMBLE,
    SELECTOR,
    ...textsOf(true),
    ...Object.entries(ALIASES).map(([start, text]) => {
      const own = sections.flatMap(({ aliases }) => aliases).filter(({ alias }) => alias === start);
      return `${text}${table(own).join("\n")}\n`;
    }),
    "## Settings of Knative itself\n",
    ...textsOf(false),
  ].join("\n");
}
