import { described, text } from '../../../core/fields.js';
import { capability } from '../../../core/source.js';
import { path } from '../../../net/rest/paths.js';
import { ON_EMULATOR, projectField } from '../config.js';
import { type ApiWith, restSource } from '../rest-source.js';

const PROTOS = [
  'google/bigtable/v2/bigtable.proto',
  'google/bigtable/admin/v2/bigtable_instance_admin.proto',
  'google/bigtable/admin/v2/bigtable_table_admin.proto',
];

const fields = {
  project: projectField,
  instance: described(text(), 'The instance that queries and the tools for tables use.'),
};

export type Bigtable = ApiWith<typeof fields>;
export const BIGTABLE = capability<Bigtable>('bigtable');

export function instancePath({ config }: Pick<Bigtable, 'config'>, instance = config.instance): string {
  return path`/v2/projects/${config.project}/instances/${instance}`;
}

export const tablePath = (api: Bigtable, id: string): string => instancePath(api) + path`/tables/${id}`;
export const idOf = ({ name }: { name: string }): string => name.replace(/.*\//, '');

export const bigtable = restSource(BIGTABLE, {
  summary: "A Bigtable instance, and the administration of its project's others.",
  testedOn: ON_EMULATOR,
  service: 'bigtableadmin',
  config: fields,
  probe: (config) => ({ path: `${instancePath({ config })}/tables`, query: { pageSize: 1 } }),
  emulator: { variable: 'BIGTABLE_EMULATOR_HOST', port: 8086, protos: PROTOS },
  check({ apiEndpoint }, report) {
    if (apiEndpoint && !apiEndpoint.includes('{service}'))
      report.error(
        '"apiEndpoint" must hold {service}, since queries go to bigtable and the rest to bigtableadmin',
        'apiEndpoint',
      );
  },
});
