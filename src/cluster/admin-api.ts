// What the commands do to a running cluster, below /coracle/v1.
import { answerJson, jsonIn } from '../apiserver/administration.ts';
import { readBody } from '../apiserver/http/exchange.ts';
import type { AdminHandler, ApiServer } from '../apiserver/server.ts';
import type { HistorySources } from '../history/history.ts';
import { encodeImage, MAX_IMAGE_BYTES } from '../storage/image.ts';
import type { Snapshots } from './restore.ts';

export function serveAdminApi(
  { administration, faults }: ApiServer,
  snapshots: Snapshots,
  history: HistorySources,
): void {
  const endFaults: AdminHandler = async (reply, id) => {
    await (id ? faults.remove(id) : faults.clear());
    answerJson(reply, { faults: faults.list() });
  };
  const handlers: Record<string, AdminHandler> = {
    'GET faults': (reply) => answerJson(reply, { faults: faults.list() }),
    'POST faults': async (reply) => answerJson(reply, await faults.add(await jsonIn(reply, 'a fault')), 201),
    'DELETE faults': endFaults,
    'DELETE faults/NAME': endFaults,
    async 'GET history'(reply) {
      const text = (name: string): string | undefined => reply.query.text(name) || undefined;
      const number = (name: string): number | undefined => (text(name) === undefined ? undefined : Number(text(name)));
      const query = { object: text('object'), namespace: text('namespace'), user: text('user'), since: text('since') };
      const { readHistory } = await import('../history/history.ts');
      const range = { after: number('after'), before: number('before'), limit: number('limit') };
      answerJson(reply, await readHistory(history, { ...query, ...range }));
    },
    async 'GET permissions'(reply) {
      const { readPermissions } = await import('../history/history.ts');
      answerJson(reply, await readPermissions(history, reply.query.text('user') ?? ''));
    },
    'GET snapshot': async (reply) => reply.bytes(200, 'application/gzip', await encodeImage(snapshots.take())),
    async 'PUT snapshot'(reply) {
      const image = await snapshots.read(await readBody(reply.exchange, MAX_IMAGE_BYTES));
      await snapshots.restore(image);
      answerJson(reply, { objects: image.contents.length });
    },
  };
  for (const [route, handler] of Object.entries(handlers)) administration.set(route, handler);
}
