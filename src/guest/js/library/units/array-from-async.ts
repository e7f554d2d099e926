import { createProperty } from "../shared/objects.ts";

export type Mapper = (item: unknown, index: number) => unknown;
type Source = Partial<AsyncIterable<unknown> & Iterable<unknown> & ArrayLike<unknown>>;
type ListConstructor = new (length?: number) => { length: number };

export async function fromAsync(
  receiver: unknown,
  items: unknown,
  map: Mapper | undefined,
  thisArg: unknown,
): Promise<object> {
  if (map !== undefined && typeof map !== "function") throw new TypeError("not a function");
  const source = items as Source;
  const isIterable = (source[Symbol.asyncIterator] ?? source[Symbol.iterator]) != null;
  const type = (typeof receiver === "function" ? receiver : Array) as ListConstructor;
  const result = new type();

  let length = 0;
  for await (const item of isIterable ? (source as AsyncIterable<unknown>) : elementsOf(source)) {
    createProperty(result, length, map ? await map.call(thisArg, item, length) : item);
    length++;
  }
  result.length = length;
  return result;
}

function elementsOf(arrayLike: Source): Iterable<unknown> {
  return Array.prototype.values.call(arrayLike);
}
