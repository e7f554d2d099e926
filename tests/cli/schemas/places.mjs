// The places of a document, each with what a JSON Schema says there, and changes to make at them.

const isContainer = (value) => typeof value === "object" && value !== null;
export const isMapping = (value) => isContainer(value) && !Array.isArray(value);

/** The schema, and all that it refers to or chooses among. */
export function branchesOf(schema, root) {
  if (!isContainer(schema)) return [];
  const steps = schema.$ref?.split("/").slice(1);
  const target = steps?.reduce((parent, step) => parent[step], root);
  const inner = [target, schema.then, schema.else, ...(schema.anyOf ?? [])];
  return [schema, ...inner.flatMap((branch) => branchesOf(branch, root))];
}

/** Yields `{path, value, branches}` for the document and everything in it. */
export function* placesOf(value, root, schemas = [root], path = []) {
  const branches = schemas.flatMap((schema) => branchesOf(schema, root));
  yield { path, value, branches };
  if (!isContainer(value)) return;
  for (const [key, member] of Object.entries(value)) {
    const inner = branches.map((branch) =>
      Array.isArray(value)
        ? branch.items
        : (branch.properties?.[key] ?? branch.additionalProperties),
    );
    yield* placesOf(member, root, inner, [...path, key]);
  }
}

/** A copy with `value` at `path`. Undefined removes what is there. */
export function withValue(document, [key, ...rest], value) {
  if (key === undefined) return value;
  const member = withValue(document[key], rest, value);
  if (Array.isArray(document)) {
    return member === undefined ? document.toSpliced(key, 1) : document.with(key, member);
  }
  const { [key]: _, ...others } = document;
  return member === undefined ? others : { ...document, [key]: member };
}

const around = (bound) => (bound === undefined ? [] : [bound - 1, bound, bound + 1]);

function listOf(length, [first]) {
  return Array.from({ length }, (_, index) => {
    if (index === 0 || typeof first === "number") return first;
    if (typeof first === "string") return first + "A".repeat(4 * index);
    return { ...first, ["id" in first ? "id" : "name"]: `item${index}` };
  });
}

/** Values of each type, and those on either side of every bound that the schema states. */
export function* replacementsAt({ path, value, branches }) {
  if (path.length > 0) yield* [undefined, null, "", "b", 0.5, -1, true, [], {}];
  if (isMapping(value)) yield { ...value, unknown: 1 };
  if (Array.isArray(value) && value.length > 0) yield [...value, ...value];
  for (const branch of branches) {
    yield* branch.enum ?? [];
    if ("default" in branch) yield branch.default;
    yield* [branch.minimum, branch.exclusiveMinimum, branch.maximum].flatMap(around);
    for (const length of [branch.minLength, branch.maxLength].flatMap(around)) {
      yield "a".repeat(length);
    }
    if (Array.isArray(value) && value.length > 0) {
      for (const length of around(branch.maxItems)) yield listOf(length, value);
    }
  }
}
