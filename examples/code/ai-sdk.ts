import { generateText, stepCountIs } from 'ai';
import { toAiSdkTools } from 'sluice-mcp/ai-sdk';
import { ToolboxClient } from 'sluice-mcp/client';
import { model } from './scripted/ai-sdk-model.js'; // or any provider's

const client = new ToolboxClient(process.env.SLUICE_URL ?? 'http://127.0.0.1:5000');
const tools = toAiSdkTools(await client.loadToolset('analytics'));

const { text } = await generateText({ model, tools, prompt: 'What sells best?', stopWhen: stepCountIs(5) });
console.log(text);
