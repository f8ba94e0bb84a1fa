import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { Readable } from 'node:stream';
import type { Fetch } from './http-transport.js';
import type { HttpReply } from './replies.js';

/** Posts through Node's global agents. Its `fetch` costs more than the rest of a small call together. */
export const nodeFetch: Fetch = (url, { method, headers, body, signal }) =>
  new Promise((resolve, reject) => {
    const request = url.startsWith('https:') ? httpsRequest : httpRequest;
    // As with fetch, a token that was read from a file may keep its line end.
    const trimmed = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, value.trim()]));
    request(url, { method, headers: trimmed, signal: signal ?? undefined }, (message) =>
      resolve(replyOf(message)),
    )
      .on('error', reject)
      .end(Buffer.from(body));
  });

function replyOf(message: IncomingMessage): HttpReply {
  let stream: HttpReply['body'] | undefined;
  return {
    status: message.statusCode as number,
    headers: { get: (name) => message.headers[name]?.toString() ?? null },
    get body() {
      stream ??= Readable.toWeb(message) as HttpReply['body'];
      return stream;
    },
    text: () =>
      new Promise((resolve, reject) => {
        const chunks: Buffer[] = [];
        message
          .on('data', (chunk: Buffer) => chunks.push(chunk))
          .on('end', () => resolve(Buffer.concat(chunks).toString()))
          .on('error', reject);
      }),
  };
}
