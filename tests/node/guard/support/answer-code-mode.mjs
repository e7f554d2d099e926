// Serves one request in a process of its own: `node answer-code-mode.mjs STATE_DIR MESSAGES`.

import { codeModeTool } from "mantlet/ai";
import { context, guardWith } from "./adapters.mjs";
import { Chat, shop } from "./ai-loop.mjs";

const [stateDir, messages] = process.argv.slice(2);
const { log, tools } = shop();
const guard = await guardWith({}, { stateDir });
const chat = new Chat({ code: codeModeTool(tools, { guard, context }) });
const { value } = await chat.resend(JSON.parse(messages));
console.log(JSON.stringify({ log, output: value }));
