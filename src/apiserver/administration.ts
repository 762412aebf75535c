// Coracle's own paths, below /coracle/v1.
import type { User } from '../api/object.ts';
import { badRequest, noSuchPath, StatusError } from '../api/status.ts';
import { stringify } from '../base/json.ts';
import { actionOf } from '../registry/authorizer.ts';
import { readBody } from './http/exchange.ts';
import type { Reply } from './reply.ts';
import type { ApiServer } from './server.ts';

const EVERYTHING = actionOf({ verb: '*', group: '*', version: '*', plural: '*' });

/** `what` says what the body should have been. */
export async function jsonIn({ exchange }: Reply, what: string): Promise<unknown> {
  try {
    return JSON.parse(String(await readBody(exchange)));
  } catch (error) {
    throw error instanceof SyntaxError ? badRequest(`the body must be ${what}, in JSON`) : error;
  }
}

export const answerJson = (reply: Reply, value: object, code = 200): void =>
  reply.bytes(code, 'application/json', Buffer.from(stringify(value)));

/** Only someone who may do anything at all may use these. */
export async function serveAdministration(
  { administration, authorizer }: ApiServer,
  reply: Reply,
  user: User,
  [version, topic, name, ...rest]: string[],
): Promise<void> {
  if (!authorizer.authorize(user, EVERYTHING).allowed)
    throw new StatusError(403, 'Forbidden', "only administrators may use Coracle's own API");
  const handle = administration.get(`${reply.exchange.method} ${topic}${name ? '/NAME' : ''}`);
  if (!handle || version !== 'v1' || rest.length) throw noSuchPath();
  await handle(reply, name);
}
