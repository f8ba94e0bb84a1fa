import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ENGINES, throughProxy, writeCertificate } from '../../test/support/round-trips.js';
import { rowTexts, scratch } from '../../test/support/sluice.js';
import { COMMANDS, HELLO, quietEnvironment, stdioServer } from '../harness.js';

const DELAY_MS = 20;
/** Between a client's list and its first call. */
const THINKING_MS = 1500;
/** An agent's calls come seconds apart, and Toolbox tests a connection that has been idle for one. */
const IDLE_MS = 1100;
/** Sessions mostly wait. Too many at once would keep requests that go side by side from leaving within the delay. */
const SESSIONS_AT_ONCE = 5;

/** The round trips of a session's first call, and of its second. */
async function session(name, engine, server, tool, link) {
  await using way = await throughProxy(engine, server, [tool], { ...link, delay: DELAY_MS });
  using folder = scratch({ 'tools.yaml': way.config });
  const { cert } = link.certificate;
  const env = { ...quietEnvironment(folder), NODE_EXTRA_CA_CERTS: cert, SSL_CERT_FILE: cert };
  const client = stdioServer([...COMMANDS[name](), '--config', 'tools.yaml'], { cwd: folder.path, env });
  await using _stopping = { [Symbol.asyncDispose]: client.stop };
  await client.request('initialize', HELLO);
  await client.request('tools/list', {});
  // Each server changes rows of its own.
  const args = (n) => engine.tools[tool].args(name === 'sluice' ? n : n + 2);
  const count = (n) => way.proxy.countRoundTrips(async () => rowTexts(await client.call(tool, args(n))));
  await sleep(THINKING_MS);
  const first = await count(1);
  await sleep(IDLE_MS);
  return { first, later: await count(2) };
}

export default async function (row, wanted) {
  using folder = scratch();
  const certificate = writeCertificate(folder.path);
  const limit = pLimit(SESSIONS_AT_ONCE);
  for (const engine of ENGINES) {
    const label = ({ tool, tls }, when) =>
      `${engine.name} round trips${tls ? ' with TLS' : ''}, \`${tool}\`, ${when} call`;
    const runs = (engine.tls ? [false, true] : [false])
      .flatMap((tls) => Object.keys(engine.tools).map((tool) => ({ tool, tls })))
      .filter((run) => wanted(label(run, 'first')) || wanted(label(run, 'later')));
    if (runs.length === 0 || !engine.find()) continue;
    const server = await engine.start(certificate);
    await using _stopping = { [Symbol.asyncDispose]: server.stop };
    await engine.load(server);

    async function measure({ tool, tls }) {
      const names = engine.tools[tool].own ? ['sluice'] : ['sluice', 'toolbox'];
      const [sluice, toolbox] = await Promise.all(
        names.map((name) => limit(() => session(name, engine, server, tool, { tls, certificate }))),
      );
      return { tool, tls, sluice, toolbox };
    }
    // Writes come last, since a change of rows can make a read take its sample again.
    for (const writes of [false, true]) {
      const some = runs.filter(({ tool }) => engine.tools[tool].writes === writes);
      for (const counts of await Promise.all(some.map(measure)))
        for (const when of ['first', 'later'])
          await row(label(counts, when), () => ({
            unit: 'trips',
            sluice: counts.sluice[when],
            toolbox: counts.toolbox?.[when],
          }));
    }
  }
}
