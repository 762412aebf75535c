// Random steps on a subject, which says what its objects look like:
//   apiVersion, kind, path   its type, and its collection
//   names                    the objects that steps are about; the first most often
//   labels                   labels that every object should have, so that `scope` selects it
//   subresources             the names of those that it has
//   custom                   it has neither protobuf nor strategic merge
//   draw(random, sub)        `{ object, paths }`: mostly valid fields, and the paths in them that are of interest
import { mutate } from './mutations.ts';
import { pointerTo, projection, randomPath, spoiling, valueAt, withDirectives } from './parts.ts';

const MANAGERS = ['one', 'one', 'two', 'two', 'three', 'kubectl'];
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

function metadataOf({ maybe, map, some, pick, chance }, { names, apiVersion, kind }, name) {
  const owner = (each) => ({
    ...(each === 'u' ? { apiVersion, kind, uid: `$uid:${names[0]}` } : { apiVersion: 'v1', kind: 'Node', uid: each }),
    name: pick('a', 'b'),
    controller: maybe(chance(0.7), 0.3),
    blockOwnerDeletion: maybe(true, 0.2),
  });
  const rare = pick(
    { resourceVersion: `$version:${name}` },
    { resourceVersion: `$stale:${name}` },
    { uid: `$uid:${pick(...names)}` },
    { generation: 7 },
    { creationTimestamp: pick(null, '2020-01-01T00:00:00Z') },
    { deletionTimestamp: '2020-01-01T00:00:00Z' },
    { deletionGracePeriodSeconds: 3 },
    { managedFields: pick([{}], [], null) },
    { namespace: pick('default', '') },
    { generateName: 'a-', selfLink: '/a' },
  );
  return {
    labels: maybe(map()),
    annotations: maybe(map(), 0.2),
    finalizers: maybe(some(['x.io/a', 'x.io/b', ...(chance(0.1) ? ['orphan', 'plain'] : [])]), 0.25),
    ownerReferences: maybe(some('uvw').map(owner), 0.12),
    ...(chance(0.1) && rare),
  };
}

/** A subject's object, with random metadata and perhaps one part spoilt. */
function contentOf(random, subject, name, sub) {
  const scale = { object: { spec: { replicas: random.pick(0, 1, 2, 3, 3, -1) } }, paths: [['spec', 'replicas']] };
  const { object, paths } = sub === 'scale' ? scale : subject.draw(random, sub);
  const { metadata: own, ...fields } = object;
  const added = JSON.parse(JSON.stringify(metadataOf(random, subject, name)));
  const metadata = { ...own, ...added };
  if (own?.annotations && added.annotations) metadata.annotations = { ...own.annotations, ...added.annotations };
  if (subject.labels && random.chance(0.97)) metadata.labels = { ...metadata.labels, ...subject.labels };
  const all = [...paths, ...Object.keys(added).map((key) => ['metadata', key])];
  const spoilt = random.chance(0.2) && spoiling(random, fields);
  if (!spoilt?.path?.length) return { object: { metadata, ...fields }, paths: all };
  return { object: mutate({ metadata, ...fields }, spoilt), paths: [...all, spoilt.path] };
}

function jsonPatch({ pick, chance }, object, paths) {
  return paths.slice(0, pick(1, 1, 2, 3)).map((path) => {
    const value = valueAt(object, path);
    if (value === undefined || chance(0.1)) return { op: 'remove', path: pointerTo(path) };
    if (chance(0.06)) return { op: pick('copy', 'move'), from: pointerTo(pick(...paths)), path: pointerTo(path) };
    return { op: pick('add', 'add', 'add', 'add', 'replace', 'replace', 'test'), path: pointerTo(path), value };
  });
}

function queryOf({ pick, chance }, verb) {
  return {
    fieldManager: pick(...MANAGERS),
    force: verb === 'apply' && chance(0.5) ? true : undefined,
    dryRun: chance(0.05) ? 'All' : undefined,
    fieldValidation: chance(0.15) ? pick('Strict', 'Strict', 'Ignore') : undefined,
  };
}

const inProtobuf = (random, subject) => (!subject.custom && random.chance(0.3)) || undefined;

/** `verb` is create, update, edit, apply, merge, strategic or json. */
export function writeStep(random, subject, verb, name, sub, whole = random.chance(0.5)) {
  const { object, paths } = contentOf(random, subject, name, sub);
  const { apiVersion, kind } = sub === 'scale' ? { apiVersion: 'autoscaling/v1', kind: 'Scale' } : subject;
  const named = (fields) => ({ apiVersion, kind, ...fields, metadata: { name, ...fields.metadata } });
  const part = () => projection(object, [...paths, ...random.some('ab').map(() => randomPath(random, object))]);
  const body = {
    create: () => named(object),
    update: () =>
      named({ ...object, metadata: { resourceVersion: random.maybe(`$version:${name}`, 0.8), ...object.metadata } }),
    edit: () => paths.map((path) => ({ path, value: valueAt(object, path) })),
    apply: () => named(whole ? object : part()),
    merge: part,
    strategic: () => withDirectives(random, part()),
    json: () => jsonPatch(random, object, paths),
  }[verb]();
  if (verb === 'create' && random.chance(0.15)) body.metadata.annotations = { [LAST_APPLIED]: JSON.stringify(body) };
  const target = { do: verb, path: subject.path, name: verb === 'create' ? undefined : name, sub };
  return { ...target, query: queryOf(random, verb), body, protobuf: inProtobuf(random, subject) };
}

function selectorsOf({ pick, chance }, { labels = {}, names }) {
  const own = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  const more = chance(0.4) ? [pick('a=1', 'a!=1', 'b', '!b', 'a in (1,2)', 'c notin (2)')] : [];
  return {
    labelSelector: [...own, ...more].join() || undefined,
    fieldSelector: chance(0.15) ? `metadata.name${pick('=', '!=')}${pick(...names)}` : undefined,
  };
}

export function deleteOptions({ pick, chance }, name) {
  const options = {
    propagationPolicy: chance(0.35) ? pick('Background', 'Foreground', 'Orphan') : undefined,
    orphanDependents: chance(0.06) ? chance(0.5) : undefined,
    gracePeriodSeconds: chance(0.3) ? pick(0, 0, 1, 50, -1) : undefined,
    dryRun: chance(0.08) ? ['All'] : undefined,
  };
  const preconditions = pick(
    { uid: `$uid:${name}` },
    { uid: 'other' },
    { resourceVersion: `$${pick('version', 'stale')}:${name}` },
  );
  return chance(0.15) ? { ...options, preconditions } : options;
}

/** Without a name it deletes the collection. */
export function deleteStep(random, subject, name) {
  const step = { do: 'delete', path: subject.path, name, protobuf: inProtobuf(random, subject) };
  const selectors = name ? {} : selectorsOf(random, subject);
  const { preconditions, ...options } = deleteOptions(random, name ?? subject.names[0]);
  if (random.chance(0.3)) return { ...step, query: { ...selectors, ...options } };
  return { ...step, query: selectors, body: { apiVersion: 'v1', kind: 'DeleteOptions', preconditions, ...options } };
}

export function readStep(random, subject, name, sub) {
  const { pick, chance } = random;
  const step = { path: subject.path, protobuf: inProtobuf(random, subject) };
  if (chance(0.5)) return { do: 'get', ...step, name, sub, accept: pick(undefined, undefined, 'table', 'metadata') };
  const query = { ...selectorsOf(random, subject), limit: chance(0.5) ? pick(1, 1, 2) : undefined };
  return { do: 'list', ...step, query, accept: pick(undefined, undefined, 'table', 'metadataList') };
}

function actionStep(random, subject, name, sub) {
  const { pick, maybe } = random;
  const metadata = { name, uid: maybe(`$uid:${pick(...subject.names)}`, 0.2), annotations: maybe({ a: '2' }, 0.2) };
  const body = {
    binding: { apiVersion: 'v1', kind: 'Binding', target: { kind: 'Node', name: pick('a', 'b') } },
    eviction: { apiVersion: 'policy/v1', kind: 'Eviction', deleteOptions: maybe(deleteOptions(random, name), 0.5) },
    token: {
      apiVersion: 'authentication.k8s.io/v1',
      kind: 'TokenRequest',
      spec: { expirationSeconds: maybe(pick(1, 700)) },
    },
  }[sub];
  const { force: _, ...query } = queryOf(random);
  if (!body) return undefined;
  const target =
    sub === 'binding' && random.chance(0.3)
      ? { path: subject.path.replace(/pods$/, 'bindings') }
      : { path: subject.path, name, sub };
  return { do: 'create', ...target, query, body: { ...body, metadata }, protobuf: inProtobuf(random, subject) };
}

/** A step that makes an object. */
export const openingStep = (random, subject, name = subject.names[0]) =>
  writeStep(random, subject, random.pick('create', 'apply'), name, undefined, true);

export function randomStep(random, subject) {
  const { pick, chance } = random;
  const name = chance(0.75) ? subject.names[0] : pick(...subject.names);
  const sub = chance(0.3) ? pick(...subject.subresources) : undefined;
  const action = actionStep(random, subject, name, sub);
  if (action) return action;
  if (chance(0.14)) return readStep(random, subject, name, sub);
  if (chance(0.09)) return deleteStep(random, subject, chance(0.75) ? name : undefined);
  if (chance(0.15)) return openingStep(random, subject, pick(...subject.names));
  const strategic = subject.custom ? 'merge' : 'strategic';
  return writeStep(
    random,
    subject,
    pick('apply', 'apply', 'apply', 'edit', 'edit', 'update', 'json', 'merge', strategic),
    name,
    sub,
  );
}

/** Between 5 and 30. */
export const sequenceLength = ({ next }) => 5 + Math.floor(next() * 26);

/** Steps on subjects that share a collection, of which the first is used most. */
export function randomSteps(random, subjects) {
  const subject = () => (random.chance(0.8) ? subjects[0] : random.pick(...subjects));
  return Array.from({ length: sequenceLength(random) }, (_, index) =>
    index < 2 ? openingStep(random, subjects[0]) : randomStep(random, subject()),
  );
}
