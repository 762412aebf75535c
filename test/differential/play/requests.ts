// The steps that every family has. A step is `{ do, path, name, sub, query, body, protobuf, accept }`, where `path` is a
// collection. In a body, `$uid:NAME`, `$version:NAME` and `$stale:NAME` stand for what this server gave that object.
import { kindShape } from '../../../src/api/schema.ts';
import { normalize } from '../../../src/codec/normalize.ts';
import { encodeMessage, wrapMessage } from '../../../src/codec/protobuf/encode.ts';
import { mutate } from '../generate/mutations.ts';
import { bodyOf, comparable, PROTOBUF } from './answers.ts';

const ACCEPTS = {
  table: 'application/json;as=Table;v=v1;g=meta.k8s.io',
  metadata: 'application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io',
  metadataList: 'application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io',
};
const METHODS = { create: 'POST', update: 'PUT', get: 'GET', list: 'GET', delete: 'DELETE' };
const NO_SUCH_UID = '00000000-0000-0000-0000-000000000000';

function urlOf({ path, name, sub, query }) {
  const search = String(new URLSearchParams(query));
  return `${[path, name && encodeURIComponent(name), sub].filter(Boolean).join('/')}${search && `?${search}`}`;
}

/** Undefined for a body that no Go client could hold. */
function inProtobuf(body) {
  try {
    const shape = kindShape(body.apiVersion, body.kind);
    return wrapMessage(body.apiVersion, body.kind, encodeMessage(shape, normalize(shape, body)));
  } catch {
    return undefined;
  }
}

function changed(object, change) {
  try {
    return change.path?.length ? mutate(object, change) : object;
  } catch {
    // The object has something else on the way there.
    return object;
  }
}

/** Sends one sequence's steps. `perform` notes each answer, and resolves to the last. */
export function requester(api) {
  /** By name: the metadata that was last seen, and the version before that. */
  const seen = new Map();
  const remember = (object) => {
    const { name, uid, resourceVersion } = object?.metadata ?? {};
    const last = seen.get(name);
    if (name && uid && last?.version !== resourceVersion)
      seen.set(name, { uid, version: resourceVersion, stale: last?.version });
  };
  const filled = (body) =>
    body &&
    JSON.parse(
      JSON.stringify(body).replace(
        /\$(uid|version|stale):([^"\\]*)/g,
        (_, what, name) => seen.get(name)?.[what] ?? (what === 'uid' ? NO_SUCH_UID : '1'),
      ),
    );

  async function send(step) {
    const body = filled(step.body);
    const bytes = step.protobuf && METHODS[step.do] && body && inProtobuf(body);
    const headers = {
      accept: ACCEPTS[step.accept] ?? (step.protobuf ? `${PROTOBUF}, application/json` : 'application/json'),
      ...(bytes && { 'content-type': PROTOBUF }),
    };
    const url = urlOf(step);
    const answer = await (METHODS[step.do]
      ? api.quiet.send(METHODS[step.do], url, bytes || body, headers)
      : api.quiet.patch(url, step.do, body, headers)
    ).catch(() => undefined);
    // A handler that panics gives no answer.
    api.note(`${step.do} ${url}`, answer ? comparable(answer) : { status: 0 });
    const result = answer && { status: answer.status, body: bodyOf(answer) };
    if (!step.query?.dryRun) remember(result?.body);
    return result;
  }

  /** Reads, changes and puts back, as a controller does. The body is a list of `{ path, value }`. */
  async function edit(step) {
    const read = await api.quiet.get(urlOf({ ...step, query: undefined }));
    const base = read.status === 200 ? read.body : { metadata: { name: step.name } };
    return send({ ...step, do: 'update', body: step.body.reduce(changed, base) });
  }

  async function pages(step) {
    let answer = await send(step);
    while (answer?.body.metadata?.continue)
      answer = await send({ ...step, query: { ...step.query, continue: answer.body.metadata.continue } });
    return answer;
  }

  return {
    perform: (step) => ({ edit, list: pages })[step.do]?.(step) ?? send(step),
    remember,
    names: () => seen.keys(),
  };
}
