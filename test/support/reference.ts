// docs/reference.md, from the JSON Schema.

const PREAMBLE = `# Reference

Every field of \`spec\`, with its merge rule. [Configs](configs.md) has the rules that they share. A \`V1…\` type is
Kubernetes' own. This page is generated from the schema in \`fn/spec\`.
`;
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
  function rows(given, path) {
    const node = resolve(given);
    if (node.items) return rows(node.items, `${path}[]`);
    if (node.anyOf) return node.anyOf.flatMap((choice) => rows(choice, path));
    return Object.entries(node.properties ?? {}).flatMap(([key, field]) => {
      const { description } = resolve(field);
      const name = `${path}.${key}`;
      const required = node.required?.includes(key) ? ", required" : "";
      return description
        ? [`| \`${name}\` | ${typeOf(field)}${required} | ${description} |`, ...rows(field, name)]
        : [];
    });
  }

  const sections = Object.entries(schema.properties.spec.properties).map(([name, section]) => {
    const kinds = schema.allOf
      .filter(({ then }) => then.properties.spec.propertyNames.enum.includes(name))
      .map((rule) => `\`${rule.if.properties.kind.const}\``);
    const fields = name === "deployments" ? [] : rows(section, name);
    const table = fields.length > 0 ? ["", "| Field | Type | Meaning |", "| --- | --- | --- |", ...fields] : [];
    const scope = kinds.length < schema.allOf.length ? ` Only in ${kinds.join(" and ")}.` : "";
    return [`## ${name}`, "", section.description, "", `Type: ${typeOf(section)}.${scope}`, ...table, ""].join("\n");
  });
  return [PREAMBLE, ...sections].join("\n");
}
