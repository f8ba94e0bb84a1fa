import { ArgumentError, ServerError } from '../../../core/errors.js';
import { name, preset } from '../../../net/rest/parameters.js';
import { segmentWithSlashes } from '../../../net/rest/paths.js';
import { documentOf } from '../../../net/rest/results.js';
import { crc32c } from '../crc32c.js';
import { hashHeader } from './checksums.js';
import { byteRange, readText } from './read-text.js';
import {
  bucket,
  bucketPath,
  fixedName,
  objectParameters,
  objectPath,
  type StoredObject,
  sizeAndType,
  tool,
  V1,
} from './source.js';

const source_object = name("The object's present name.");
const destination_object = name('Its new name. An object of that name is replaced.');

export const objectTools = [
  tool('cloud-storage-get-object-metadata', {
    description: "Show an object's size, type, checksums and times.",
    config: { bucket: fixedName },
    parameters: objectParameters,
    request: (args, api) => ({ path: V1 + objectPath(api, args.bucket, args.object) }),
  }),
  tool('cloud-storage-read-object', {
    description: 'Read an object that holds UTF-8 text, or a part of one.',
    config: { bucket: fixedName },
    parameters: {
      ...objectParameters,
      range: preset(
        '',
        'The bytes to read: bytes=0-999, bytes=500- from there on, or bytes=-500 for the last. All if empty.',
      ),
    },
    freeForm: true,
    request({ bucket, object, range }, api) {
      const part = byteRange(range);
      return {
        path: V1 + objectPath(api, bucket, object),
        query: { alt: 'media' },
        headers: part && { range: part.header },
      };
    },
    answer: (api, request, call, { range }) =>
      api.send(request, call, (reply) => readText(reply, byteRange(range), call)),
  }),
  tool('cloud-storage-write-object', {
    description: 'Store a text as an object, replacing any of that name.',
    config: { bucket: fixedName },
    parameters: {
      ...objectParameters,
      content: name('The text.'),
      content_type: preset('', 'Its media type; plain text if empty.'),
    },
    writes: true,
    mayBeEmpty: ['content'],
    request(args, api) {
      const body = Buffer.from(args.content);
      return {
        path: `/upload${V1}${bucketPath(api, args.bucket)}/o`,
        query: { uploadType: 'media', name: args.object },
        headers: {
          'content-type': mediaType(args.content_type) || 'text/plain; charset=utf-8',
          'x-goog-hash': hashHeader(crc32c(body)),
        },
        body,
      };
    },
    reply: (stored: StoredObject, { args: { bucket, object } }) => ({
      bucket,
      object,
      ...sizeAndType(stored),
    }),
  }),
  tool('cloud-storage-copy-object', {
    description: 'Copy an object, within its bucket or to another.',
    config: { source_bucket: fixedName, destination_bucket: fixedName },
    parameters: {
      source_bucket: name('The bucket that holds it.'),
      source_object,
      destination_bucket: name('The bucket for the copy.'),
      destination_object,
    },
    writes: true,
    request(args, api) {
      const from = objectPath(api, args.source_bucket, args.source_object);
      const to = objectPath(api, args.destination_bucket, args.destination_object);
      return { path: `${V1}${from}/rewriteTo${to}`, body: {} };
    },
    async answer(api, request, call, args) {
      // A large copy takes several requests, and appears with the last.
      let step: { rewriteToken?: string; done?: boolean; resource?: StoredObject } = {};
      do step = await api.json({ ...request, query: { rewriteToken: step.rewriteToken } }, call);
      while (!step.done && step.rewriteToken);
      if (!step.done) throw new ServerError('Cloud Storage left the copy unfinished', { code: 'bad-answer' });
      const { source_bucket: sourceBucket, source_object: sourceObject } = args;
      const { destination_bucket: destinationBucket, destination_object: destinationObject } = args;
      const names = { sourceBucket, sourceObject, destinationBucket, destinationObject };
      return documentOf({ ...names, ...sizeAndType(step.resource ?? {}) }, call);
    },
  }),
  tool('cloud-storage-move-object', {
    description: 'Rename an object within its bucket, in one step.',
    config: { bucket: fixedName },
    parameters: { bucket, source_object, destination_object },
    writes: true,
    request: (args, api) => ({
      method: 'POST',
      path: `${V1}${objectPath(api, args.bucket, args.source_object)}/moveTo/o/${segmentWithSlashes(args.destination_object)}`,
    }),
    reply: (stored: StoredObject, { args }) => ({
      bucket: args.bucket,
      sourceObject: args.source_object,
      destinationObject: args.destination_object,
      ...sizeAndType(stored),
    }),
  }),
  tool('cloud-storage-delete-object', {
    description: 'Delete an object.',
    config: { bucket: fixedName },
    parameters: objectParameters,
    writes: true,
    request: (args, api) => ({ method: 'DELETE', path: V1 + objectPath(api, args.bucket, args.object) }),
    reply: (_reply, { args: { bucket, object } }) => ({ bucket, object, deleted: true }),
  }),
];

/** It goes into a header. */
function mediaType(given: string): string {
  if (/^[ -~]*$/.test(given)) return given;
  throw new ArgumentError('content_type must be a media type, such as text/csv');
}
