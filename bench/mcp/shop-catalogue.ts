// A shop's back office: ten operations on each of twenty kinds of record. Only listing has data.

const KINDS = `customer order invoice payment refund shipment product supplier warehouse coupon
  review ticket employee contract campaign subscription quote return store carrier`.split(/\s+/);
const REGIONS = ["north", "south", "east", "west"];
const STATUSES = ["open", "paid", "shipped", "delivered", "disputed"];
const RESULT_BYTES = 1_000_000;

export interface Order {
  id: string;
  customer: string;
  region: string;
  status: string;
  cents: number;
}

function makeOrders(): Order[] {
  const orders: Order[] = [];
  for (let bytes = 0; bytes < RESULT_BYTES; ) {
    const index = orders.length;
    const order = {
      id: `order-${index}`,
      customer: `customer-${index % 997}`,
      region: String(REGIONS[index % REGIONS.length]),
      status: String(STATUSES[index % STATUSES.length]),
      cents: 500 + ((index * 7919) % 20_000),
    };
    orders.push(order);
    bytes += JSON.stringify(order).length + 1;
  }
  return orders;
}

export const orders = makeOrders();

const string = (description: string): object => ({ type: "string", description });

/** Each operation's description, and its arguments, of which the first is required. */
function operationsOn(kind: string): Record<string, [string, Record<string, object>]> {
  const id = string(`The id of the ${kind}`);
  const year = { type: "integer", description: `The year in which the ${kind}s were created` };
  const fields = { type: "object", description: `The ${kind}'s fields, by name` };
  return {
    list: [`List all ${kind}s of a year, as a JSON array.`, { year }],
    get: [`Fetch one ${kind}, with all of its fields.`, { id }],
    search: [`Find ${kind}s by the words in their notes.`, { query: string("The words"), year }],
    create: [`Create a new ${kind}, and return its id.`, { fields }],
    update: [`Change some fields of an existing ${kind}.`, { id, fields }],
    archive: [
      `Hide one ${kind} from searches, without deleting it.`,
      { id, reason: string("Why") },
    ],
    restore: [`Bring an archived ${kind} back.`, { id }],
    assign: [
      `Make an employee responsible for one ${kind}.`,
      { id, to: string("Their email address") },
    ],
    annotate: [`Add a note to one ${kind}.`, { id, note: string("The text of the note") }],
    history: [`Show who changed one ${kind}, and when.`, { id }],
  };
}

const tools = KINDS.flatMap((kind) =>
  Object.entries(operationsOn(kind)).map(([verb, [description, properties]]) => {
    const name = `${verb}_${kind}${["list", "search"].includes(verb) ? "s" : ""}`;
    const inputSchema = {
      type: "object",
      properties,
      required: Object.keys(properties).slice(0, 1),
    };
    const text = JSON.stringify(name === "list_orders" ? orders : []);
    const run = () => ({ content: [{ type: "text", text }] });
    return [name, { description, inputSchema, run }];
  }),
);

export default { tools: Object.fromEntries(tools) };
