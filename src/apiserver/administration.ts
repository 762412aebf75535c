// Coracle's own paths, below /coracle/v1: faults and snapshots.
import type { User } from '../api/object.ts';
import { badRequest, noSuchPath, StatusError } from '../api/status.ts';
import { encodeImage, MAX_IMAGE_BYTES } from '../storage/image.ts';
import { readBody } from './http/exchange.ts';
import type { Reply } from './reply.ts';
import type { ApiServer } from './server.ts';

const EVERYTHING = {
  verb: '*',
  path: '',
  group: '*',
  version: '*',
  plural: '*',
  subresource: '',
  namespace: '',
  name: '',
};

async function jsonIn({ exchange }: Reply): Promise<unknown> {
  try {
    return JSON.parse(String(await readBody(exchange)));
  } catch (error) {
    throw error instanceof SyntaxError ? badRequest('the body must be a fault, in JSON') : error;
  }
}

/** Only someone who may do anything at all may use these. */
export async function serveAdministration(
  server: ApiServer,
  reply: Reply,
  user: User,
  [version, topic, id, ...rest]: string[],
): Promise<void> {
  const { faults, snapshots, authorizer } = server;
  if (!authorizer.authorize(user, EVERYTHING).allowed)
    throw new StatusError(403, 'Forbidden', 'only administrators may use faults and snapshots');
  const json = (code: number, value: object): void =>
    reply.bytes(code, 'application/json', Buffer.from(JSON.stringify(value)));
  switch (`${reply.exchange.method} ${version}/${topic}${id ? '/ID' : ''}${rest.join('/')}`) {
    case 'POST v1/faults':
      return json(201, await faults.add(await jsonIn(reply)));
    case 'DELETE v1/faults':
    case 'DELETE v1/faults/ID':
      await (id ? faults.remove(id) : faults.clear());
      return json(200, { faults: faults.list() });
    case 'GET v1/faults':
      return json(200, { faults: faults.list() });
    case 'GET v1/snapshot':
      return reply.bytes(200, 'application/gzip', await encodeImage(snapshots.take()));
    case 'PUT v1/snapshot': {
      const image = await snapshots.read(await readBody(reply.exchange, MAX_IMAGE_BYTES));
      await snapshots.restore(image);
      return json(200, { objects: image.contents.length });
    }
    default:
      throw noSuchPath();
  }
}
