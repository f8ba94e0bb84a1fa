import type { Call } from '../../../core/call.js';
import { AgentError, ArgumentError } from '../../../core/errors.js';
import { own } from '../../../core/json.js';
import type { GoogleApi } from '../api.js';
import { name, preset } from '../parameters.js';
import { path } from '../paths.js';
import { restTools } from '../rest-tool.js';
import { documentOf } from '../results.js';
import { instancePath } from './cloud-sql.js';
import { CLOUD_SQL_ADMIN } from './sources.js';

interface Instance {
  readonly databaseVersion?: string;
  readonly ipAddresses?: readonly { readonly type: string; readonly ipAddress: string }[];
  readonly settings?: { readonly ipConfiguration?: { readonly privateNetwork?: string } };
}

interface Machine {
  readonly networkInterfaces?: readonly {
    readonly network?: string;
    readonly accessConfigs?: readonly unknown[];
  }[];
  readonly serviceAccounts?: readonly { readonly email: string; readonly scopes?: readonly string[] }[];
}

const LIBRARIES: Readonly<Record<string, string>> = {
  python: 'cloud-sql-python-connector',
  nodejs: '@google-cloud/cloud-sql-connector',
  java: 'com.google.cloud.sql (the socket factory for your driver)',
  go: 'cloud.google.com/go/cloudsqlconn',
};

function partsOf(connectionName: string): { project: string; instance: string } {
  const [, project, instance] = /^([\w.:-]+):[a-z\d-]+:([a-z\d-]+)$/.exec(connectionName) ?? [];
  if (!project || !instance)
    throw new ArgumentError('instance_connection_name must be project:region:instance');
  return { project, instance };
}

async function findMachine(
  api: GoogleApi,
  project: string,
  name: string,
  zone: string,
  call: Call,
): Promise<Machine> {
  if (!/^[a-z][a-z\d-]*$/.test(name))
    throw new ArgumentError(`${JSON.stringify(name)} is not the name of a VM`);
  const service = 'compute';
  if (zone)
    return api.json(
      { service, path: path`/compute/v1/projects/${project}/zones/${zone}/instances/${name}` },
      call,
    );
  const found: Machine[] = [];
  const request = {
    service,
    path: path`/compute/v1/projects/${project}/aggregated/instances`,
    query: { filter: `name = "${name}"` },
  };
  for await (const { items = {} } of api.pages<{ items?: Record<string, { instances?: Machine[] }> }>(
    request,
    call,
  ))
    found.push(...Object.values(items).flatMap(({ instances = [] }) => instances));
  if (found.length === 1) return found[0] as Machine;
  throw new AgentError(
    found.length ? `several zones have a VM named ${name}; give vm_zone.` : `no VM is named ${name}.`,
  );
}

export const connectGce = restTools(CLOUD_SQL_ADMIN)('cloud-sql-connect-gce', {
  description:
    'Check how a Compute Engine VM can reach a Cloud SQL instance, and give the steps. Nothing is changed.',
  parameters: {
    instance_connection_name: name('The instance, as project:region:instance.'),
    vm_name: name("The VM's name, in the same project."),
    vm_zone: preset('', "The VM's zone; it is looked up if empty."),
    database_name: preset('', 'The database to connect to.'),
    language: preset('', 'python, nodejs, java or go, to learn its connector library.'),
  },
  request(args) {
    const { project, instance } = partsOf(args.instance_connection_name);
    return { path: instancePath(project, instance) };
  },
  async answer(api, request, call, args) {
    const connectionName = args.instance_connection_name;
    const [instance, { networkInterfaces = [], serviceAccounts: [account] = [] }] = await Promise.all([
      api.json<Instance>(request, call),
      findMachine(api, partsOf(connectionName).project, args.vm_name, args.vm_zone, call),
    ]);
    const address = (kind: string) => instance.ipAddresses?.find(({ type }) => type === kind)?.ipAddress;
    const privateNetwork = instance.settings?.ipConfiguration?.privateNetwork?.replace(
      /^.*?projects\//,
      'projects/',
    );
    const sameNetwork = networkInterfaces.some(
      ({ network }) => privateNetwork && network?.endsWith(privateNetwork),
    );
    const ipType = sameNetwork && address('PRIVATE') ? 'private' : address('PRIMARY') ? 'public' : undefined;
    const problems = [
      !ipType && "The instance has no public address, and no private one in the VM's network.",
      ipType === 'public' &&
        !networkInterfaces.some(({ accessConfigs }) => accessConfigs?.length) &&
        'The VM has no external address, so it needs Cloud NAT.',
      !account?.scopes?.some((scope) => /(cloud-platform|sqlservice\.admin)$/.test(scope)) &&
        'The VM needs a service account with the cloud-platform or the sqlservice.admin scope.',
    ];
    const steps = [
      `Grant roles/cloudsql.client to ${account?.email ?? "the VM's service account"}.`,
      `On the VM, run: cloud-sql-proxy ${ipType === 'private' ? '--private-ip ' : ''}${connectionName}`,
      `Connect to ${args.database_name || 'the database'} at 127.0.0.1, on the engine's usual port.`,
    ];
    const report = {
      instanceConnectionName: connectionName,
      databaseVersion: instance.databaseVersion,
      privateIp: address('PRIVATE'),
      publicIp: address('PRIMARY'),
      ipType,
      problems: problems.filter(Boolean),
      steps: ipType ? steps : [],
      library: own(LIBRARIES, args.language.toLowerCase()),
    };
    return documentOf(report, call);
  },
});
