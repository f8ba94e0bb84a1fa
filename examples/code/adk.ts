import { InMemoryRunner, LlmAgent } from '@google/adk';
import { ToolboxToolset } from 'sluice-mcp/adk';
import { model } from './scripted/adk-model.js'; // or a name, such as 'gemini-2.5-flash'

const toolset = new ToolboxToolset(process.env.SLUICE_URL ?? 'http://127.0.0.1:5000', {
  toolsetName: 'analytics',
  toolNames: ['find_customers'],
});
const runner = new InMemoryRunner({ agent: new LlmAgent({ name: 'shop', model, tools: [toolset] }) });

const newMessage = { role: 'user', parts: [{ text: 'What sells best?' }] };
for await (const event of runner.runEphemeral({ userId: 'user', newMessage })) {
  for (const { text } of event.content?.parts ?? []) if (text) console.log(text);
}
