import type { Call, Peer } from '../../core/call.js';
import { TimeLimit } from '../time-limit.js';
import type { Ending, Prompt } from './dialog.js';

/** Puts the question through the client's own form, and waits for the answer. */
export async function elicit(ask: NonNullable<Peer['ask']>, prompt: Prompt, call: Call): Promise<Ending> {
  const { question, details, choices, seconds } = prompt;
  const properties = {
    ...(choices.length > 0 && { choice: { type: 'string', title: 'Choose one', enum: choices } }),
    text: { type: 'string', title: 'In your own words' },
  };
  using deadline = new TimeLimit(call, seconds, 'the question');
  try {
    const message = `${question}\n\n${details}`.trim();
    const { action, content } = await ask(
      { message, requestedSchema: { type: 'object', properties } },
      deadline,
    );
    if (action !== 'accept') return { status: 'DISMISSED' };
    const choice = choices.find((offered) => offered === content?.choice);
    return { status: 'ANSWERED', choice, text: typeof content?.text === 'string' ? content.text : undefined };
  } catch (error) {
    if (deadline.expired) return { status: 'TIMED_OUT' };
    throw error;
  }
}
