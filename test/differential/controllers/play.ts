// Plays a sequence with controllers on. A step has a `kind`, and one of these:
//   create  the object
//   patch   a merge patch, of the `subresource` if there is one
//   delete  the options
//   evict   true
// It acts on the object with its `name`. With `nth`, `name` is a prefix and the step takes that one of the matches.
// In an owner reference, `uid: 'KIND NAME'` stands for the uid that this object has, or last had.
import { KINDS, kindsIn, pathOf } from './kinds.ts';
import { settle } from './settle.ts';
import { changesBetween, entriesOf, viewOf } from './view.ts';

const NO_UID = '00000000-0000-4000-8000-000000000000';

async function list(api, kind) {
  // Upstream's caches are up to date when it is idle, and much cheaper to read than its etcd.
  const { body } = await api.quiet.get(`${pathOf(api, kind)}?resourceVersion=0${selectorFor(api, kind)}`);
  if (!body.items) throw new Error(`${kind} could not be listed: ${JSON.stringify(body)}`);
  const isOurs = ({ metadata, spec }) =>
    KINDS[kind].namespaced
      ? metadata.name !== 'kube-root-ca.crt'
      : metadata.name.startsWith(api.ns) || spec?.claimRef?.namespace === api.ns;
  return body.items.filter(isOurs).map((item) => ({ ...item, kind }));
}

function selectorFor(api, kind) {
  if (kind === 'Namespace') return `&fieldSelector=metadata.name=${api.ns}`;
  return kind === 'ClusterRole' ? '&labelSelector=!kubernetes.io/bootstrapping' : '';
}

async function listEvents(api, kinds) {
  const { body } = await api.quiet.get(api.path('v1', 'events'));
  if (kinds.every((kind) => KINDS[kind].namespaced)) return body.items;
  // Those about an object without a namespace go to the default one.
  const { body: others } = await api.quiet.get('/api/v1/namespaces/default/events');
  return [...body.items, ...others.items.filter(({ involvedObject }) => involvedObject.name.startsWith(api.ns))];
}

async function readAll(api, kinds) {
  const events = listEvents(api, kinds).then((items) => items.map((item) => ({ ...item, kind: 'Event' })));
  return (await Promise.all([...kinds.map((kind) => list(api, kind)), events])).flat();
}

function targetOf({ kind, name, nth }, objects) {
  if (nth === undefined) return name;
  const matches = entriesOf(objects).filter(({ key }) => key.startsWith(`${kind} ${name}`));
  return matches[nth % matches.length]?.object.metadata.name;
}

function send(api, step, name) {
  const { kind, create, patch, subresource } = step;
  if (create) return api.quiet.post(pathOf(api, kind), { apiVersion: KINDS[kind].apiVersion, kind, ...create });
  const path = pathOf(api, kind, name);
  if (patch) return api.quiet.patch(subresource ? `${path}/${subresource}` : path, 'merge', patch);
  if (step.delete) return api.quiet.delete(path, step.delete);
  return api.quiet.post(`${path}/eviction`, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } });
}

const withUids = (step, uids) =>
  JSON.parse(JSON.stringify(step), (key, value) => (key === 'uid' ? (uids.get(value) ?? NO_UID) : value));

/** Nodes have room for only so many pods, and upstream tries for ever what it cannot do. */
async function clear(api, kinds, objects) {
  for (const { kind, metadata } of objects.filter((each) => each.kind !== 'Event' && each.kind !== 'Namespace')) {
    const path = pathOf(api, kind, metadata.name);
    if (metadata.finalizers) await api.quiet.patch(path, 'merge', { metadata: { finalizers: null } });
    if (kind !== 'Pod' && !metadata.ownerReferences?.some(({ controller }) => controller))
      await api.quiet.delete(path, { propagationPolicy: 'Background' });
  }
  if (kinds.includes('Pod')) await api.quiet.delete(pathOf(api, 'Pod'), { gracePeriodSeconds: 0 });
}

async function play({ steps }, api, stage) {
  const kinds = kindsIn(steps);
  const uids = new Map();
  let objects = [];
  for (const [index, step] of steps.entries()) {
    const name = targetOf(step, objects);
    if (!step.create && !name) continue;
    const { status, body } = await send(api, withUids(step, uids), name);
    if (step.create && status === 201) uids.set(`${step.kind} ${body.metadata.name}`, body.metadata.uid);
    const before = objects;
    objects = await settle(api, stage, () => readAll(api, kinds), before);
    api.note(`step ${index + 1}`, { status, changes: changesBetween(viewOf(before), viewOf(objects)) });
  }
  await clear(api, kinds, objects);
}

let lastOnCoracle = Promise.resolve();

/** Sequences take turns on Coracle. They share its clock, and together would send it past each other's Events' hour. */
export function playWithControllers(sequence, api, stage) {
  if (stage.side === 'upstream') return play(sequence, api, stage);
  const playing = lastOnCoracle.then(() => play(sequence, api, stage));
  lastOnCoracle = playing.catch(() => {});
  return playing;
}
