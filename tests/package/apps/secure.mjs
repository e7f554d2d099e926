// Runs a program on the server that its arguments name, trusting the certificate in the last.

import { readFileSync } from "node:fs";
import { connect } from "mantlet";

const [url, token, certificate] = process.argv.slice(2);
const server = connect(url, token, { ca: readFileSync(certificate, "utf8") });
const outcome = await server.run({ source: "return 42" }).catch((error) => error);
console.log(String(outcome.value ?? outcome.code));
