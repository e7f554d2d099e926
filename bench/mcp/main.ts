// Measures the MCP gateway, and prints Markdown tables: node bench/mcp/main.ts [TOPIC...]

const TOPICS = ["calls", "context"];

const chosen = process.argv.slice(2);
for (const topic of chosen.length > 0 ? chosen : TOPICS) {
  const { printTable }: { printTable(): Promise<void> } = await import(`./${topic}.ts`);
  await printTable();
  console.log();
}
