// A sequence's objects and Events, without what upstream leaves to chance: generated names, uids, versions, times,
// addresses, the choice of node, and how often anything was tried.
import { isCertain } from './events.ts';

const SUFFIX = '[bcdfghjklmnpqrstvwxz2456789]{5}';
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

const byText = (a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1);

function scrubberFor(objects) {
  const names = new Map(objects.map(({ kind, metadata }) => [metadata.uid, `${kind} ${metadata.name}`]));
  return (text) =>
    text
      .replace(UID, (uid) => `<${names.get(uid) ?? 'gone'}>`)
      .replace(new RegExp(`-${SUFFIX}\\b`, 'g'), '-*')
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, '<time>')
      // A CronJob's Job is named after a minute of the latest leap day.
      .replace(/(?<=cron-)\d{8}\b/g, (minute) => `at${minute % 1440}`)
      .replace(/\b(\d+\.){3}\d+\b/g, '<ip>')
      .replace(/\bnode-\d\b/g, '<node>');
}

/** Lists whose order follows from which write came first. */
const UNORDERED = ['conditions', 'ownerReferences', 'addresses', 'notReadyAddresses', 'endpoints', 'subsets'];
const INCIDENTAL = ['resourceVersion', 'managedFields', 'hurried', 'endpoints.kubernetes.io/last-change-trigger-time'];

function scrubbed(value, scrub) {
  if (typeof value === 'string') return scrub(value);
  if (Array.isArray(value)) return value.map((each) => scrubbed(each, scrub));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.keys(value)
    .filter((key) => value[key] !== undefined && !INCIDENTAL.includes(key))
    .sort()
    .map((key) => [key, scrubbed(value[key], scrub)]);
  for (const [key, list] of entries) if (UNORDERED.includes(key) && Array.isArray(list)) list.sort(byText);
  return Object.fromEntries(entries.filter(([key, each]) => key !== 'annotations' || Object.keys(each).length > 0));
}

/** Both servers have our nodes, so the rest of a pod's status would be compared with itself. */
function podStatus({ phase, conditions = [] }) {
  const shown = conditions.filter(({ type }) => ['Ready', 'PodScheduled', 'DisruptionTarget'].includes(type));
  return { phase, conditions: shown.map(({ type, status, reason, message }) => ({ type, status, reason, message })) };
}

/**
 * Under Recreate, upstream may make the new set before it has noted that the old pods are gone. It then counts their
 * going as the new set's progress, which lasts for as long as that set has no pod.
 */
function recreateStatus(status) {
  const asCreated = (condition) => {
    const [, set] = (!status.updatedReplicas && /^ReplicaSet (".*") is progressing\.$/.exec(condition.message)) || [];
    return set
      ? { ...condition, reason: 'NewReplicaSetCreated', message: `Created new replica set ${set}` }
      : condition;
  };
  return { ...status, conditions: status.conditions?.map(asCreated) };
}

function essenceOf({
  apiVersion: _,
  kind,
  metadata: { name, namespace, uid, creationTimestamp, ...metadata },
  ...rest
}) {
  if (kind === 'Pod') return { metadata, spec: rest.spec, status: podStatus(rest.status) };
  if (kind === 'Deployment' && rest.spec.strategy.type === 'Recreate')
    return { metadata, ...rest, status: recreateStatus(rest.status) };
  // How many writes a rollout or a change of endpoints takes depends on when each pod reports.
  if (kind === 'EndpointSlice') return { ...rest, metadata: { ...metadata, generation: undefined } };
  if (kind !== 'ReplicaSet' || !metadata.labels?.['pod-template-hash']) return { metadata, ...rest };
  const status = { ...rest.status, observedGeneration: rest.status.observedGeneration === metadata.generation };
  return { ...rest, metadata: { ...metadata, generation: undefined }, status };
}

/** Each object that is not an Event, with its `key` and `view`, in an order that is the same on both servers. */
export function entriesOf(objects) {
  const scrub = scrubberFor(objects);
  return objects
    .filter(({ kind }) => kind !== 'Event')
    .map((object) => ({
      object,
      key: scrub(scrub(`${object.kind} ${object.metadata.name}`)),
      view: scrubbed(essenceOf(object), (text) => scrub(scrub(text))),
    }))
    .sort((a, b) => byText([a.key, a.view, a.object.spec?.nodeName], [b.key, b.view, b.object.spec?.nodeName]));
}

/** By kind and name. Objects whose names were generated from one prefix are numbered. */
export function viewOf(objects) {
  const view = {};
  for (const { key, view: each } of entriesOf(objects)) {
    let number = 1;
    while (view[`${key} ${number}`]) number++;
    view[`${key} ${number}`] = each;
  }
  const scrub = scrubberFor(objects);
  for (const event of objects.filter((each) => each.kind === 'Event' && isCertain(each, objects))) {
    const { involvedObject, type, reason, source } = event;
    const from = source.component ?? event.reportingComponent;
    view[scrub(scrub(`Event ${involvedObject.kind} ${involvedObject.name}: ${type} ${reason} from ${from}`))] = true;
  }
  return view;
}

/** What turns one view into the next, as a merge patch with `gone` for what was removed. It keeps transcripts short. */
export function changesBetween(before, after) {
  const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
  if (!isMap(before) || !isMap(after)) return after === undefined ? 'gone' : after;
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  const changed = keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
  return Object.fromEntries(changed.map((key) => [key, changesBetween(before[key], after[key])]));
}
