import { MockLanguageModelV3 } from 'ai/test';

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** Stands in for a real model, so that the example needs no key: it calls one tool and reads out the answer. */
export const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const last = prompt.at(-1)?.content[0];
    if (typeof last === 'object' && last.type === 'tool-result' && last.output.type === 'text') {
      const text = `The best seller is the ${JSON.parse(last.output.value).name}.`;
      return {
        content: [{ type: 'text', text }],
        finishReason: { unified: 'stop', raw: '' },
        usage,
        warnings: [],
      };
    }
    return {
      content: [{ type: 'tool-call', toolCallId: '1', toolName: 'top_products', input: '{"limit":1}' }],
      finishReason: { unified: 'tool-calls', raw: '' },
      usage,
      warnings: [],
    };
  },
});
