import { ToolboxClient } from 'sluice-mcp/client';
import { toLangChainTools } from 'sluice-mcp/langchain';

const client = new ToolboxClient(process.env.SLUICE_URL ?? 'http://127.0.0.1:5000');
const tools = toLangChainTools(await client.loadToolset('analytics'));

// An agent takes `tools` as they are, and runs a model's call like this.
const call = { type: 'tool_call', id: '1', name: 'top_products', args: { limit: 1 } };
const message = await tools.find(({ name }) => name === call.name)?.invoke(call);
console.log(message.content);
