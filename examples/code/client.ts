import { ToolboxClient, ToolError } from 'sluice-mcp/client';

const client = new ToolboxClient(process.env.SLUICE_URL ?? 'http://127.0.0.1:5000');

const topProducts = await client.loadTool('top_products');
console.log(await topProducts({ limit: 2 }));

const sql = await client.loadTool('execute_sql');
console.log(
  await sql.rows({ sql: 'SELECT 9007199254740993 AS id' }, { signal: AbortSignal.timeout(20_000) }),
);

try {
  await sql({ sql: 'DELETE FROM orders' });
} catch (error) {
  if (!(error instanceof ToolError)) throw error;
  console.log(error.code);
}
