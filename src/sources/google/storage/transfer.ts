import { dirname, extname } from 'node:path';
import type { Call } from '../../../core/call.js';
import { AgentError, ArgumentError, Refusal, ServerError } from '../../../core/errors.js';
import type { HttpResponse } from '../../../net/http/client.js';
import { own } from '../../../util/json.js';
import { PROTECTED_NAMES, SECRET_NAMES } from '../../../workspace/config.js';
import { explained } from '../../../workspace/failures.js';
import { globMatcher } from '../../../workspace/fs/glob.js';
import { OpenFile } from '../../../workspace/fs/open-file.js';
import { entryAt } from '../../../workspace/fs/paths.js';
import { Roots, type Use } from '../../../workspace/fs/roots.js';
import { Staging } from '../../../workspace/fs/staging.js';
import { crc32c } from '../crc32c.js';
import { hashHeader, verifiedBody } from './checksums.js';
import { bucketPath, objectPath, type Storage, type StoredObject, sizeAndType, V1 } from './source.js';

// Local files are confined as the workspace's are.

/** Cloud Storage wants a multiple of 256 KiB. */
const CHUNK_BYTES = 8 * 1024 * 1024;
const MAX_STALLED_CHUNKS = 3;
const MEDIA_TYPES: Readonly<Record<string, string>> = {
  '.css': 'text/css',
  '.csv': 'text/csv',
  '.gif': 'image/gif',
  '.html': 'text/html',
  '.jpeg': 'image/jpeg',
  '.jpg': 'image/jpeg',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.md': 'text/markdown',
  '.pdf': 'application/pdf',
  '.png': 'image/png',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain',
  '.xml': 'application/xml',
};

interface ObjectName {
  readonly bucket: string;
  readonly object: string;
}

/** The real path of a file within these folders. */
function locate(api: Storage, folders: readonly string[] | undefined, given: string, use: Use) {
  if (!folders?.length)
    throw new Refusal(
      'no local file can be reached until the operator names folders as allowedLocalRoots on the source.',
    );
  const roots = new Roots(
    folders,
    api.directory,
    globMatcher(SECRET_NAMES, true),
    globMatcher(PROTECTED_NAMES, true),
  );
  try {
    return { roots, file: roots.locate(given, use) };
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'outside-roots')) throw explained(error, roots);
    throw new Refusal(`${given} is outside the allowed folders, which are ${roots.all.join(', ')}.`, {
      code: error.code,
    });
  }
}

/** The file appears whole, or not at all. */
export async function download(
  api: Storage,
  args: ObjectName & { destination: string; overwrite: boolean },
  folder: string | undefined,
  call: Call,
): Promise<object> {
  if (args.destination.endsWith('/')) throw new ArgumentError("destination must end with the file's name");
  const { allowedLocalRoots: allowed } = api.config;
  const request = { path: V1 + objectPath(api, args.bucket, args.object), query: { alt: 'media' } };
  const { roots, file } = locate(api, folder ? [folder] : allowed, args.destination, 'write');
  if (folder && allowed?.length) locate(api, allowed, file, 'write');
  const save = (response: HttpResponse): Promise<object> =>
    Staging.run(call, roots, async (staging) => {
      if (!args.overwrite && entryAt(file)) throw new AgentError(`${file} exists, and overwrite is false.`);
      staging.directory(dirname(file));
      await staging.file(file, verifiedBody(response));
      return { destination: file, bytes: staging.bytes, contentType: response.headers['content-type'] };
    }).catch(async (error: unknown) => {
      await response.discard();
      throw explained(error, roots);
    });
  return api.send(request, call, save);
}

/** Sends the file in chunks. The object appears with the last. */
export async function upload(
  api: Storage,
  { bucket, object, source, content_type }: ObjectName & { source: string; content_type: string },
  call: Call,
): Promise<object> {
  const path = `/upload${V1}${bucketPath(api, bucket)}/o`;
  const { roots, file } = locate(api, api.config.allowedLocalRoots, source, 'read');
  const contentType =
    content_type || own(MEDIA_TYPES, extname(file).toLowerCase()) || 'application/octet-stream';
  try {
    using opened = new OpenFile(file, roots);
    // The checksum comes from a pass of its own, so that a file which changes meanwhile is refused.
    let crc = 0;
    for await (const chunk of opened.chunks(call)) crc = crc32c(chunk, crc);
    const start = { path, query: { uploadType: 'resumable' }, body: { name: object, contentType } };
    const query = { ...start.query, upload_id: await api.send(start, call, uploadId) };
    for (let stored = 0, stalled = 0; stalled < MAX_STALLED_CHUNKS; ) {
      const body = opened.read(CHUNK_BYTES, stored);
      const end = stored + body.length;
      const isLast = end === opened.size;
      if (end < Math.min(stored + CHUNK_BYTES, opened.size))
        throw new AgentError(`${file} shrank while it was read. Nothing was stored.`);
      const headers: Record<string, string> = {
        'content-range': `bytes ${body.length > 0 ? `${stored}-${end - 1}` : '*'}/${opened.size}`,
        // An upload that goes on is then answered with 200, in place of a redirect's status.
        'x-guploader-no-308': 'yes',
        ...(isLast && { 'x-goog-hash': hashHeader(crc) }),
      };
      const request = { method: 'PUT', path, query, headers, body, writes: isLast } as const;
      const progress = await api.send(request, call, progressOf);
      if (typeof progress !== 'number') return { bucket, object, ...sizeAndType(progress) };
      stalled = progress > stored ? 0 : stalled + 1;
      stored = progress;
    }
    throw new ServerError('the upload makes no progress. Nothing was stored.');
  } catch (error) {
    throw explained(error, roots);
  }
}

/** Only the ID is taken from the upload's URL, so that the token goes to no other host. */
async function uploadId(response: HttpResponse): Promise<string> {
  await response.discard();
  const id = new URLSearchParams(String(response.headers.location).split('?')[1]).get('upload_id');
  if (id) return id;
  throw new ServerError('Cloud Storage started no upload', { code: 'bad-answer' });
}

/** The finished object, or how many bytes have been stored, which may be fewer than were sent. */
async function progressOf(response: HttpResponse): Promise<number | StoredObject> {
  if (response.headers['x-http-status-code-override'] !== '308') return response.json<StoredObject>();
  await response.discard();
  return Number(/-(\d+)$/.exec(String(response.headers.range))?.[1] ?? -1) + 1;
}
