/** What an object is called: its class, and its Symbol.toStringTag where that adds anything. */
export interface Names {
  /** Undefined for an object with no prototype. */
  type: string | undefined;
  tag: string;
}

export function namesOf(value: object): Names {
  const type = className(value);
  const tag: unknown = Reflect.get(value, Symbol.toStringTag);
  const isListed = Object.prototype.propertyIsEnumerable.call(value, Symbol.toStringTag);
  const addsSomething = typeof tag === "string" && !isListed && !type?.includes(tag);
  return { type, tag: addsSomething ? tag : "" };
}

/** Such as `Map(2)`, `Order [Tag]` or `[Object: null prototype]`. */
export function titleOf({ type, tag }: Names, fallback: string, size?: number): string {
  const count = size === undefined ? "" : `(${size})`;
  const title = type === undefined ? `[${fallback}${count}: null prototype]` : `${type}${count}`;
  return tag === "" ? title : `${title} [${tag}]`;
}

export function functionName(value: unknown): string {
  const name: unknown = typeof value === "function" ? value.name : undefined;
  return typeof name === "string" ? name : "";
}

function className(value: object): string | undefined {
  const prototype: object | null = Object.getPrototypeOf(value);
  if (prototype === null) return undefined;
  for (let link: object | null = prototype; link !== null; link = Object.getPrototypeOf(link)) {
    // A plain read, because hardening turns `constructor` into an accessor on the built-ins.
    const type = Object.hasOwn(link, "constructor") ? link.constructor : undefined;
    // Node calls a built-in iterator an Object.
    if (type === Iterator) continue;
    if (type?.prototype === link && functionName(type) !== "") return type.name;
  }
  return "Object <[Object: null prototype] {}>";
}
