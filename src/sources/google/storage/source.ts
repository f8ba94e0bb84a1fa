import * as v from 'valibot';
import { Refusal } from '../../../core/errors.js';
import { described, text } from '../../../core/fields.js';
import { capability } from '../../../core/source.js';
import { name } from '../../../net/rest/parameters.js';
import { path, segmentWithSlashes } from '../../../net/rest/paths.js';
import { restTools } from '../../../net/rest/tools.js';
import { commaList, projectField } from '../config.js';
import { type ApiWith, allowList, restSource } from '../rest-source.js';

const fields = {
  project: projectField,
  allowedBuckets: allowList('The only buckets that the tools may reach.'),
  allowedLocalRoots: described(
    v.optional(commaList()),
    'The folders that uploads may read and downloads may write. Without any, no local file is reached.',
  ),
};

export type Storage = ApiWith<typeof fields>;
const STORAGE = capability<Storage>('cloud-storage');

export const storage = restSource(STORAGE, {
  summary: "Cloud Storage's buckets and objects.",
  service: 'storage',
  config: fields,
  emulator: { variable: 'STORAGE_EMULATOR_HOST', port: 4443 },
  probe: ({ project, allowedBuckets }) =>
    allowedBuckets
      ? { path: path`/storage/v1/b/${allowedBuckets[0]}/o`, query: { maxResults: 1 } }
      : { path: '/storage/v1/b', query: { project, maxResults: 1 } },
});

/** A field of a tool's config fixes the parameter of the same name. */
export const tool = restTools(STORAGE, {
  fixedArguments: (config) => config,
});

const FIXES = 'Fixes the parameter of this name, which the model then does not see.';
export const fixedText = described(v.optional(v.string()), FIXES);
export const fixedName = described(v.optional(text()), FIXES);
export const fixedFlag = described(v.optional(v.boolean()), FIXES);

export const bucket = name("The bucket's name.");
export const objectParameters = {
  bucket,
  object: name("The object's whole name, such as reports/2024.csv."),
};

export function allows({ config }: Storage, bucket: string): boolean {
  return config.allowedBuckets?.includes(bucket) ?? true;
}

/** Every request's path comes from here, and so keeps to the allowed buckets. */
export function bucketPath(api: Storage, bucket: string): string {
  if (allows(api, bucket)) return path`/b/${bucket}`;
  throw new Refusal(
    `the bucket ${bucket} is not allowed. The source's allowedBuckets are ${api.config.allowedBuckets?.join(', ')}.`,
  );
}

export function objectPath(api: Storage, bucket: string, object: string): string {
  return `${bucketPath(api, bucket)}/o/${segmentWithSlashes(object)}`;
}

export const V1 = '/storage/v1';

export interface StoredObject {
  readonly bucket?: string;
  readonly name?: string;
  readonly size?: string;
  readonly contentType?: string;
}

export function sizeAndType({ size = '0', contentType }: StoredObject): object {
  return { bytes: BigInt(size), contentType };
}
