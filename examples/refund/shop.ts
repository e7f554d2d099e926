// The application's side: a SQLite database, and the host functions that a program may call.

import { DatabaseSync } from "node:sqlite";
import { getHostFunctionContext, type HostFunctions, RunError } from "mantlet";

export function createShop(path: string): DatabaseSync {
  const database = new DatabaseSync(path);
  database.exec(`
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, item TEXT, cents INTEGER);
    CREATE TABLE invoices (id INTEGER PRIMARY KEY, orderId INTEGER, customer TEXT, cents INTEGER);
    CREATE TABLE refunds (key TEXT PRIMARY KEY, invoiceId INTEGER, cents INTEGER);
    INSERT INTO orders VALUES (1, 'c-42', 'Keyboard', 8900), (2, 'c-42', 'Monitor', 24900);
    INSERT INTO invoices VALUES (11, 1, 'c-42', 8900), (12, 2, 'c-42', 24900), (13, 2, 'c-42', 24900);
  `);
  return database;
}

export function shopFunctions(database: DatabaseSync): HostFunctions {
  function query(sql: string, customer: unknown): unknown[] {
    console.log(`  called ${getHostFunctionContext().hostFunctionName}`);
    return database.prepare(sql).all(String(customer));
  }

  function refund(invoiceId: unknown): string {
    const { resume, interrupt, idempotencyKey } = getHostFunctionContext();
    const id = Number(invoiceId);
    const cents = database.prepare("SELECT cents FROM invoices WHERE id = ?").get(id)?.cents;
    if (cents === undefined) throw new RunError("There is no such invoice.", "NOT_FOUND");

    if (resume === undefined) return interrupt(`Refund $${Number(cents) / 100} on invoice ${id}?`);
    if (resume.resolution !== true) return "declined";
    // A token can be used again until it expires. The key makes that harmless.
    database
      .prepare("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?)")
      .run(idempotencyKey, id, cents);
    console.log("  called payments.refund, with approval");
    return "refunded";
  }

  return {
    orders: { list: (customer) => query("SELECT * FROM orders WHERE customer = ?", customer) },
    invoices: { list: (customer) => query("SELECT * FROM invoices WHERE customer = ?", customer) },
    payments: { refund },
  };
}
