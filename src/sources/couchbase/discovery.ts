import { resolveSrv } from 'node:dns/promises';
import { isIP } from 'node:net';
import { ServerError } from '../../core/errors.js';
import type { HttpClient } from '../../core/http-client.js';
import { httpFailure } from '../stores/http.js';

type Ports = Readonly<Record<string, number | undefined>>;

interface ClusterNode {
  readonly hostname?: string;
  readonly services: Ports;
  readonly alternateAddresses?: Readonly<
    Record<string, { readonly hostname: string; readonly ports?: Ports }>
  >;
}

const bracketed = (host: string): string => (isIP(host) === 6 ? `[${host}]` : host);

/** The cluster managers that a connection string names. Only under http:// is a port theirs. */
async function managersOf(connectionString: string): Promise<URL[]> {
  const [, scheme = 'couchbase', list = ''] = /^(?:(\w+):\/\/)?([^/?]*)/.exec(connectionString) ?? [];
  let hosts = list.split(/[,;]/);
  if (scheme.startsWith('couchbase') && hosts.length === 1 && /^[^:]*\.[a-z][^:.]*$/i.test(list)) {
    const records = await resolveSrv(`_${scheme}._tcp.${list}`).catch(() => []);
    if (records.length > 0) hosts = records.map(({ name }) => name);
  }
  const [protocol, usualPort] = scheme.endsWith('s') ? ['https', 18091] : ['http', 8091];
  return hosts.map((host) => {
    const [, name, port] = /^(.*?)(?::(\d+))?$/.exec(host) ?? [];
    return new URL(`${protocol}://${name}:${(scheme.startsWith('http') && port) || usualPort}`);
  });
}

/** Asks the cluster where its query service runs, as its SDKs do. */
export async function findQueryNodes(client: HttpClient, connectionString: string): Promise<string[]> {
  let failure: unknown;
  for (const manager of await managersOf(connectionString)) {
    try {
      const response = await client.request({ url: new URL('/pools/default/nodeServices', manager) });
      if (!response.ok) throw await httpFailure(response, () => undefined);
      const urls = queryUrls((await response.json<{ nodesExt: ClusterNode[] }>()).nodesExt, manager);
      if (urls.length === 0) throw new ServerError('no node of the cluster runs the query service');
      return urls;
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

function queryUrls(nodes: readonly ClusterNode[], { protocol, hostname: reached }: URL): string[] {
  const service = protocol === 'https:' ? 'n1qlSSL' : 'n1ql';
  // Whoever came in by an external address needs the external addresses of the rest.
  const isOutside =
    !nodes.some(({ hostname }) => hostname === reached) &&
    nodes.some((node) => node.alternateAddresses?.external);
  return nodes.flatMap(({ hostname = reached, services, alternateAddresses }) => {
    const external = isOutside ? alternateAddresses?.external : undefined;
    const port = services[service] && (external?.ports?.[service] ?? services[service]);
    return port ? [`${protocol}//${bracketed(external?.hostname ?? hostname)}:${port}`] : [];
  });
}
