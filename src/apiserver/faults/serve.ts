import type { User } from '../../api/object.ts';
import { badRequest, StatusError } from '../../api/status.ts';
import { readBody } from '../http/exchange.ts';
import type { Reply } from '../reply.ts';
import type { ApiServer } from '../server.ts';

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

/** `/coracle/v1/faults`, and with `id` one of them. Only someone who may do anything at all may use it. */
export async function serveFaults(
  { faults, authorizer }: ApiServer,
  reply: Reply,
  user: User,
  id: string | undefined,
): Promise<void> {
  if (!authorizer.authorize(user, EVERYTHING).allowed)
    throw new StatusError(403, 'Forbidden', 'only administrators may stage faults');
  const { method } = reply.exchange;
  const json = (code: number, value: object): void =>
    reply.bytes(code, 'application/json', Buffer.from(JSON.stringify(value)));
  if (method === 'POST' && !id) return json(201, await faults.add(await jsonIn(reply)));
  if (method === 'DELETE') await (id ? faults.remove(id) : faults.clear());
  else if (method !== 'GET' || id)
    throw new StatusError(405, 'MethodNotAllowed', 'the server does not allow this method on the requested resource');
  return json(200, { faults: faults.list() });
}
