import { BaseLlm, type LlmRequest, type LlmResponse } from '@google/adk';

/** Stands in for a real model, so that the example needs no key: it calls one tool and reads out the answer. */
class ScriptedModel extends BaseLlm {
  async *generateContentAsync({ contents }: LlmRequest): AsyncGenerator<LlmResponse, void> {
    const answer = contents.at(-1)?.parts?.[0]?.functionResponse?.response;
    const part = answer
      ? { text: `The best seller is the ${JSON.parse(String(answer.result)).name}.` }
      : { functionCall: { name: 'top_products', args: { limit: 1 } } };
    yield { content: { role: 'model', parts: [part] } };
  }

  connect(): never {
    throw new Error('the scripted model has no live mode');
  }
}

export const model = new ScriptedModel({ model: 'scripted' });
