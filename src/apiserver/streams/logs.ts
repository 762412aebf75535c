import { pipeline } from 'node:stream/promises';
import type { StatusCause } from '../../api/generated/meta-v1.ts';
import type { LogOptions } from '../../api/node-api.ts';
import { badRequest, invalid } from '../../api/status.ts';
import type { ApiRequest } from '../../registry/request.ts';
import type { Query } from '../query.ts';
import type { Call } from '../verbs.ts';
import { containerIn, podOf } from './pod-target.ts';

function optionsOf(query: Query, { name, now }: ApiRequest): LogOptions {
  const [tailLines, limitBytes, seconds] = ['tailLines', 'limitBytes', 'sinceSeconds'].map((key) => query.integer(key));
  const time = query.text('sinceTime');
  if (time && !(/^\d{4}-\d\d-\d\dT.*(Z|[-+]\d\d:\d\d)$/.test(time) && Date.parse(time)))
    throw badRequest(`parsing time "${time}" as "2006-01-02T15:04:05Z07:00": cannot parse "${time}" as "2006"`);

  const causes: StatusCause[] = [];
  const atLeast = (field: string, value: number | undefined, least: number): void => {
    if (value === undefined || value >= least) return;
    const message = `Invalid value: ${value}: must be greater than ${least ? '' : 'or equal to '}0`;
    causes.push({ reason: 'FieldValueInvalid', message, field });
  };
  atLeast('tailLines', tailLines, 0);
  atLeast('limitBytes', limitBytes, 1);
  if (seconds !== undefined && time !== undefined) {
    const message = 'Forbidden: at most one of `sinceTime` or `sinceSeconds` may be specified';
    causes.push({ reason: 'FieldValueForbidden', message, field: '[]' });
  } else atLeast('sinceSeconds', seconds, 1);
  if (causes.length) throw invalid({ group: '', kind: 'PodLogOptions' }, name, causes);

  const since = seconds ? now - seconds * 1000 : time ? Date.parse(time) : undefined;
  const [follow, previous, timestamps] = ['follow', 'previous', 'timestamps'].map((key) => query.boolean(key));
  return { follow, previous, timestamps, since, tailLines, limitBytes };
}

export async function serveLog({ server, reply, request: open }: Call): Promise<void> {
  const request = open();
  const options = optionsOf(reply.query, request);
  const pod = await podOf(request);
  const container = containerIn(pod, reply.query.text('container'));
  if (!pod.spec.nodeName) return reply.bytes(204, 'text/plain', Buffer.alloc(0));

  const finished = new AbortController();
  reply.exchange.whenOver(() => finished.abort());
  try {
    const log = await (await server.nodes(pod.spec.nodeName)).logs(pod, container, options, finished.signal);
    const channel = await reply.exchange.open(reply.headers('text/plain'), true);
    if (!channel) return;
    reply.trail?.respond('ResponseStarted', 200);
    channel.output.on('close', () => finished.abort());
    // Once the answer has begun, a failure can only end it.
    await pipeline(log, channel.output).catch(() => {});
    reply.trail?.respond('ResponseComplete', 200);
  } finally {
    finished.abort();
  }
}
