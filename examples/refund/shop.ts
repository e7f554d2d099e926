// The application's side: a SQLite database, and the host functions that a program may call.
// Nothing here asks for approval or hides a secret. The guard does that.

import { randomBytes } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { getHostFunctionContext, type HostFunctions, RunError } from "mantlet";

export function createShop(path: string): DatabaseSync {
  const database = new DatabaseSync(path);
  database.exec(`
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, item TEXT);
    CREATE TABLE invoices (id INTEGER PRIMARY KEY, orderId INTEGER, customer TEXT, cents INTEGER, note TEXT);
    CREATE TABLE refunds (key TEXT PRIMARY KEY, invoiceId INTEGER, cents INTEGER);
    INSERT INTO orders VALUES (1, 'c-42', 'Keyboard'), (2, 'c-42', 'Monitor');
    INSERT INTO invoices VALUES (11, 1, 'c-42', 8900, ''), (12, 2, 'c-42', 24900, '');
  `);
  const carelessNote = `Charged again by hand, with sk_live_${randomBytes(16).toString("hex")}`;
  database.prepare("INSERT INTO invoices VALUES (13, 2, 'c-42', 24900, ?)").run(carelessNote);
  return database;
}

export function shopFunctions(database: DatabaseSync): HostFunctions {
  function query(sql: string, key: unknown): unknown[] {
    console.log(`  called ${getHostFunctionContext().hostFunctionName}`);
    return database.prepare(sql).all(String(key));
  }

  // A policy judges what was asked for. Whether that makes sense is still the function's to check.
  function refund({ invoiceId, cents }: { invoiceId: unknown; cents: unknown }): string {
    const { idempotencyKey } = getHostFunctionContext();
    const [invoice] = query("SELECT cents FROM invoices WHERE id = ?", invoiceId);
    if (invoice === undefined || (invoice as { cents: number }).cents !== cents) {
      throw new RunError("There is no invoice for that amount.", "NOT_FOUND");
    }
    database
      .prepare("INSERT INTO refunds VALUES (?, ?, ?)")
      .run(idempotencyKey, Number(invoiceId), Number(cents));
    return "refunded";
  }

  return {
    orders: { list: (customer) => query("SELECT * FROM orders WHERE customer = ?", customer) },
    invoices: {
      list: (customer) => query("SELECT * FROM invoices WHERE customer = ?", customer),
      remove: (id) => query("DELETE FROM invoices WHERE id = ?", id),
    },
    payments: { refund },
  };
}
