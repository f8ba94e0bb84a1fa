import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Firebird holds back its answer to a new connection's first request until the connection is used. */
const MAX_SETTLING_MS = 5000;

/**
 * A loopback TCP proxy to `port` that delays the server's bytes and counts round trips. It reads no protocol, so it
 * serves any engine, with or without TLS.
 *
 * A request belongs to the round trip after the latest one whose answer has been delivered, on any connection. So
 * requests that go side by side count once, provided that they all leave within `delay` milliseconds.
 */
export async function startDelayingProxy(port, { delay = 0 } = {}) {
  const links = new Set();
  let completed = 0;
  let lastAllowed = Number.POSITIVE_INFINITY;

  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ port, host: '127.0.0.1', noDelay: true });
    const link = { client, server, trip: 0, held: [], silent: false, silentAfter: undefined };
    links.add(link);
    client.on('data', (chunk) => {
      link.silent ||= link.silentAfter?.test(chunk.toString('latin1')) === true;
      if (link.silent) return;
      if (link.held.length > 0 || completed >= lastAllowed) link.held.push(chunk);
      else forward(link, chunk);
    });
    const later = (deliver) => (delay > 0 ? setTimeout(deliver, delay) : deliver());
    server.on('data', (chunk) => {
      const { trip } = link;
      later(() => {
        if (link.silent) return;
        completed = Math.max(completed, trip);
        client.write(chunk);
      });
    });
    server.on('error', () => {}).on('close', () => later(() => link.silent || client.end()));
    client
      .on('error', () => {})
      .on('close', () => {
        links.delete(link);
        server.destroy();
      });
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');

  function forward(link, chunk) {
    link.trip = completed + 1;
    link.server.write(chunk);
  }

  async function stop() {
    for (const { client } of links) client.destroy();
    await once(listener.close(), 'close');
  }

  return {
    port: listener.address().port,
    /**
     * Runs `action`, and gives the number of round trips that it waited for. Requests past `atMost` are held back until
     * it has ended: so what follows a reply is never counted, and an action that needs more runs into its own time limit.
     */
    async countRoundTrips(action, { atMost = Number.POSITIVE_INFINITY } = {}) {
      const before = completed;
      lastAllowed = before + atMost;
      try {
        await action();
        return completed - before;
      } finally {
        lastAllowed = Number.POSITIVE_INFINITY;
        for (const link of links) for (const chunk of link.held.splice(0)) forward(link, chunk);
      }
    },
    /** Resolves once the server has begun to answer every request so far, or after `MAX_SETTLING_MS`. */
    async settled() {
      const deadline = Date.now() + MAX_SETTLING_MS;
      do await new Promise((resolve) => setTimeout(resolve, delay + 20));
      while ([...links].some(({ trip }) => trip > completed) && Date.now() < deadline);
    },
    /** The connections that are open now pass nothing more, and stay open: at once, or from a request that matches. */
    goSilent(pattern = undefined) {
      for (const link of links) Object.assign(link, { silent: !pattern, silentAfter: pattern });
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
