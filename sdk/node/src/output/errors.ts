// What a tool throws reaches the model as surely as what it returns.

/** The core's filter. */
export interface Screen {
  text(text: string): string;
  /** What replaces all that lies at this path, if anything does. */
  replacementAt(path: string[], text: string | undefined): string | undefined;
}

/** An error can lead to a whole connection pool. Past this many objects, the rest are left out. */
const MAX_OBJECTS = 20_000;
/** No `path` rule goes deeper, and beyond this only the last keys are kept. */
const MAX_PATH = 32;
const WITHHELD = "[Withheld: too much to filter.]";
/** Engines keep these behind accessors. */
const ERROR_FIELDS = ["message", "stack"];

type Entry = [key: unknown, value: unknown];

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null && !ArrayBuffer.isView(value);
}

function isError(value: object): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === "[object Error]";
}

function propertiesOf(object: object): Map<PropertyKey, PropertyDescriptor> {
  const properties = new Map<PropertyKey, PropertyDescriptor>();
  for (const key of Reflect.ownKeys(object)) {
    properties.set(key, Object.getOwnPropertyDescriptor(object, key) as PropertyDescriptor);
  }
  if (!isError(object)) return properties;
  // A copy of a DOMException would lack the state that its other accessors read.
  const fields = object instanceof DOMException ? [...ERROR_FIELDS, "name", "code"] : ERROR_FIELDS;
  for (const key of fields) {
    const enumerable = properties.get(key)?.enumerable ?? false;
    const value = Reflect.get(object, key);
    properties.set(key, { value, enumerable, writable: true, configurable: true });
  }
  return properties;
}

function entriesOf(object: object): Entry[] {
  if (object instanceof Map) return [...object];
  return object instanceof Set ? [...object].map((item) => [undefined, item]) : [];
}

function emptyLike(object: object): object {
  let empty: object = {};
  if (Array.isArray(object)) empty = [];
  if (isError(object)) empty = new Error();
  if (object instanceof Map) empty = new Map();
  if (object instanceof Set) empty = new Set();
  return Object.setPrototypeOf(empty, Object.getPrototypeOf(object));
}

/** An object, with the strings that it holds already screened. */
interface Seen {
  properties: Map<PropertyKey, PropertyDescriptor>;
  entries: Entry[];
  holders: object[];
  /** The first way to it. The list that holds the thrown value has none. */
  path: string[] | undefined;
}

class Screening {
  readonly #screen: Screen;
  readonly #seen = new Map<object, Seen>();
  readonly #changed = new Set<object>();

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** Only what changed is copied, with all that leads to it. The original is never written to. */
  run(root: object): object {
    this.#meet(root);
    // These loops also reach what is added while they run.
    for (const [object, seen] of this.#seen) this.#read(object, seen);
    for (const object of this.#changed) {
      for (const holder of this.#meet(object).holders) this.#changed.add(holder);
    }
    const copies = new Map<unknown, object>([...this.#changed].map((old) => [old, emptyLike(old)]));
    for (const [object, copy] of copies) fill(copy, this.#meet(object as object), copies);
    return copies.get(root) ?? root;
  }

  #meet(object: object, path?: string[]): Seen {
    const seen = this.#seen.get(object) ?? {
      properties: new Map(),
      entries: [],
      holders: [],
      path,
    };
    this.#seen.set(object, seen);
    return seen;
  }

  #read(object: object, seen: Seen): void {
    for (const [key, property] of propertiesOf(object)) {
      if ("value" in property) property.value = this.#member(object, key, property.value);
      const isName = typeof key === "string" && property.enumerable && !Array.isArray(object);
      let shown = isName ? (this.#member(object, undefined, key) as string) : key;
      if (seen.properties.has(shown)) shown = `${String(shown)} (${seen.properties.size + 1})`;
      seen.properties.set(shown, property);
    }
    seen.entries = entriesOf(object).map(([key, value]) => [
      this.#member(object, undefined, key),
      this.#member(object, key, value),
    ]);
  }

  #member(holder: object, key: unknown, value: unknown): unknown {
    const above = this.#meet(holder).path;
    const step = typeof key === "string" ? key : "";
    const path = above === undefined ? [] : [...above.slice(-MAX_PATH), step];
    const string = typeof value === "string" ? value : undefined;
    const isMember = typeof key === "string" && !(Array.isArray(holder) && key === "length");
    const replacement = isMember ? this.#screen.replacementAt(path, string) : undefined;

    let screened = value;
    if (replacement !== undefined) {
      screened = replacement;
    } else if (string !== undefined) {
      screened = this.#screen.text(string);
    } else if (value instanceof Uint8Array || value instanceof URL) {
      // As the stderr of a failed command is, or the address of a failed request.
      const text = value instanceof URL ? value.href : new TextDecoder().decode(value);
      const result = this.#screen.text(text);
      if (result !== text) screened = value instanceof URL ? result : Buffer.from(result);
    } else if (isContainer(value)) {
      if (this.#seen.size >= MAX_OBJECTS && !this.#seen.has(value)) screened = WITHHELD;
      else this.#meet(value, path).holders.push(holder);
    }
    if (!Object.is(screened, value)) this.#changed.add(holder);
    return screened;
  }
}

function fill(copy: object, { properties, entries }: Seen, copies: Map<unknown, object>): void {
  const current = (value: unknown) => copies.get(value) ?? value;
  for (const [key, property] of properties) {
    if ("value" in property) property.value = current(property.value);
    Object.defineProperty(copy, key, property);
  }
  for (const [key, value] of entries) {
    if (copy instanceof Map) Map.prototype.set.call(copy, current(key), current(value));
    else Set.prototype.add.call(copy, current(value));
  }
}

/**
 * The thrown value after its message, stack, causes, aggregate members and own data properties have
 * been through `screen`. It keeps its class, and is the very same object if nothing changed.
 */
export function screenError(thrown: unknown, screen: Screen): unknown {
  const [screened] = new Screening(screen).run([thrown]) as unknown[];
  return screened;
}
