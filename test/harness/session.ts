import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspectOutput } from './defects.ts';
import { scrubber } from './scrub.ts';

const PATCH_TYPES = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

export const TABLE = { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' };

/** Integers of sixteen digits or more come back as `int:DIGITS`, so that they are compared exactly. */
function parse(text) {
  const exact = text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d{16,}$/.test(token) ? `"int:${token}"` : token,
  );
  return JSON.parse(exact);
}

function requests(connection, keep) {
  const send = async (method, path, body, headers) => {
    const answer = await connection.send(method, path, body, { 'user-agent': 'scenario', ...headers });
    const text = answer.body.toString();
    if (answer.status === 500) inspectOutput(text);
    const isJson =
      answer.headers['content-type']?.startsWith('application/json') && !answer.headers['content-encoding'];
    const result = { ...answer, bytes: answer.body, body: isJson && text ? parse(text) : text };
    keep(`${method} ${path}`, result);
    return result;
  };
  return {
    send,
    get: (path, headers) => send('GET', path, undefined, headers),
    post: (path, body, headers) => send('POST', path, body, headers),
    put: (path, body, headers) => send('PUT', path, body, headers),
    delete: (path, body, headers) => send('DELETE', path, body, headers),
    /** `type` is json, merge, strategic or apply. */
    patch: (path, type, body, headers) => send('PATCH', path, body, { 'content-type': PATCH_TYPES[type], ...headers }),
  };
}

/**
 * What a scenario talks to a server through. Every request resolves to `{ status, headers, warnings, body }`, and its
 * answer is compared. `quiet` has the same requests, uncompared, for setting up; `note` compares any other value.
 */
export function openSession(connection, namespace, clock) {
  const transcript = [];
  const scrub = scrubber();
  const streams = [];
  const note = (label, value) => {
    const answer = scrub(JSON.parse(JSON.stringify(value ?? null)));
    transcript.push({ step: scrub(label.replace(/(resourceVersion|continue)=[^&]+/g, '$1=*')), answer });
  };
  const record = (label, { status, warnings, body }) =>
    note(label, { status, warnings: warnings.length ? warnings : undefined, body });
  const quiet = requests(connection, () => {});

  const api = {
    ...requests(connection, record),
    quiet,
    note,
    /** The scenario's own namespace, which has a `default` ServiceAccount. */
    ns: namespace,
    /** `path('apps/v1', 'deployments', 'web')`, in the scenario's namespace. */
    path: (apiVersion, ...rest) =>
      [apiVersion === 'v1' ? '/api' : '/apis', apiVersion, 'namespaces', namespace, ...rest].join('/'),

    /** The stream of a GET's answer, and a reader of JSON that keeps large integers, for watches that are read by hand. */
    open(path, headers) {
      streams.push(connection.open('GET', path, headers));
      return streams.at(-1);
    },
    parse,

    /** Opens a watch. `next(count)` waits for that many events, or the end, and compares and returns them. */
    async watch(path, headers) {
      const stream = api.open(path, headers);
      await new Promise((resolve, reject) => stream.on('response', resolve).on('error', reject));
      const lines = createInterface({ input: stream })[Symbol.asyncIterator]();
      const take = async (count) => {
        const events = [];
        while (events.length < count) {
          const { value, done } = await lines.next();
          if (done) break;
          events.push(parse(value));
        }
        return events;
      };
      const next = async (count = 1) => {
        const events = await take(count);
        note(`WATCH ${path}`, events);
        return events;
      };
      return { next, quiet: { next: take } };
    },

    /** Reads `path` quietly until `accept(body, status)` holds, and returns that body. */
    async until(path, accept, seconds = 30) {
      for (const deadline = Date.now() + seconds * 1000; ; await sleep(25)) {
        const { body, status } = await quiet.get(path);
        if (accept(body, status)) return body;
        if (Date.now() > deadline) throw new Error(`${path} never met ${accept}; it was ${JSON.stringify(body)}`);
      }
    },

    /** Lets time pass: really on upstream, and at once on Coracle. */
    elapse: (ms) => (clock ? clock.advance(ms) : sleep(ms)),

    /** As `until`, for what takes time, such as a back-off. Coracle's clock is sent ahead between reads. */
    async later(path, accept, seconds = 90) {
      for (let waited = 0; ; waited += 250) {
        const { body, status } = await quiet.get(path);
        if (accept(body, status)) return body;
        if (waited > seconds * 1000) throw new Error(`${path} never met ${accept}; it was ${JSON.stringify(body)}`);
        await api.elapse(250);
      }
    },
  };
  const close = () => {
    for (const stream of streams) stream.close();
  };
  return { api, transcript, close };
}
