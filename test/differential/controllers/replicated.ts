// Steps on the workloads that keep pods running, and on their pods.
import { COST, HOLD, somePolicy, someVariant, template, templatePatch } from './templates.ts';

const someReplicas = ({ pick }) => pick(0, 1, 2, 2, 3, 4);
const sometimes = ({ chance }, value) => (chance(0.4) ? value : undefined);

const rollingStrategy = ({ pick }) =>
  pick(
    { type: 'RollingUpdate', rollingUpdate: { maxSurge: pick(1, 2, '50%'), maxUnavailable: pick(0, 1, '50%') } },
    { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: pick(1, '25%', '100%') } },
  );

const statefulStrategy = ({ pick }) =>
  pick(
    { type: 'OnDelete', rollingUpdate: null },
    { type: 'RollingUpdate', rollingUpdate: { partition: pick(0, 0, 1, 2) } },
  );

const daemonStrategy = ({ pick }, pace) =>
  pick(
    { type: 'OnDelete', rollingUpdate: null },
    { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: pace } },
    { type: 'RollingUpdate', rollingUpdate: { maxSurge: pace, maxUnavailable: 0 } },
  );

/**
 * What is settled for a whole sequence, since a mixture would leave the outcome to chance:
 *   recreates  a Deployment that turns to Recreate in a rollout may or may not see its last old pod go
 *   isGradual  a DaemonSet updates its nodes in any order, so nothing may then set one node apart
 */
const someHabits = ({ chance }, kind) => ({ recreates: chance(0.3), isGradual: kind === 'DaemonSet' && chance(0.4) });

const retention = ({ pick }) => ({ whenDeleted: pick('Retain', 'Delete'), whenScaled: pick('Retain', 'Delete') });

const CLAIM_TEMPLATE = {
  metadata: { name: 'data' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};

/** For each kind, the fields of its spec that may be set at any time. */
const SETTINGS = {
  Deployment: (random, { recreates }) => ({
    replicas: someReplicas(random),
    strategy: recreates ? { type: 'Recreate' } : rollingStrategy(random),
    revisionHistoryLimit: random.pick(0, 1, 10),
    paused: random.chance(0.4),
  }),
  ReplicaSet: (random) => ({ replicas: someReplicas(random) }),
  ReplicationController: (random) => ({ replicas: someReplicas(random) }),
  StatefulSet: (random) => ({
    replicas: someReplicas(random),
    updateStrategy: statefulStrategy(random),
    revisionHistoryLimit: random.pick(0, 1, 10),
    persistentVolumeClaimRetentionPolicy: retention(random),
    ordinals: { start: random.pick(0, 0, 1, 3) },
  }),
  DaemonSet: (random, { isGradual }) => ({
    updateStrategy: daemonStrategy(random, isGradual ? 1 : '100%'),
    revisionHistoryLimit: random.pick(0, 1, 10),
  }),
};

export const REPLICATED_KINDS = Object.keys(SETTINGS);

/** A StatefulSet's pod could be pinned to one node and its volume, by chance, to another. */
const mayPin = (kind, { isGradual }) => kind !== 'StatefulSet' && !isGradual;

const makerOf = (kind) => REPLICATED_KINDS.indexOf(kind) + 1;

function creation(random, kind, name, habits) {
  const settings = Object.entries(SETTINGS[kind](random, habits)).filter(
    ([key]) => /^(replicas|strategy|updateStrategy)$/.test(key) || random.chance(0.4),
  );
  const spec = {
    ...Object.fromEntries(settings),
    selector: kind === 'ReplicationController' ? { app: name } : { matchLabels: { app: name } },
    template: template(name, random.chance(0.7) ? 'one' : someVariant(random, mayPin(kind, habits)), makerOf(kind)),
    // Sequences take real time on upstream, which must not decide anything.
    ...(kind === 'Deployment' && { progressDeadlineSeconds: 86_400 }),
    ...(kind === 'StatefulSet' && {
      serviceName: name,
      podManagementPolicy: sometimes(random, 'Parallel'),
      volumeClaimTemplates: sometimes(random, [CLAIM_TEMPLATE]),
    }),
  };
  return { kind, create: { metadata: { name }, spec } };
}

/** A pod that is changed gets a deletion cost of its own. */
function podStep(random, name, serial) {
  const target = { kind: 'Pod', name, nth: random.pick(0, 1, 2) };
  const changing = (metadata, annotations) => ({
    ...target,
    patch: { metadata: { ...metadata, annotations: { [COST]: String(100 + serial), ...annotations } } },
  });
  const bare = template(name, 'one', 100 + serial);
  return random.pick(
    { ...target, delete: {} },
    { ...target, delete: { gracePeriodSeconds: 0 } },
    { ...target, evict: true },
    changing({ labels: { app: random.pick(name, 'loose') } }),
    changing({ ownerReferences: null }),
    changing({ finalizers: random.pick([HOLD], [HOLD], null) }),
    changing({}, { 'coracle/ready-after': random.pick('never', 'never', null) }),
    { kind: 'Pod', create: { ...bare, metadata: { ...bare.metadata, name: `${name}-${random.pick(0, 1, 'bare')}` } } },
  );
}

/** What a workload keeps besides its pods. */
function historyStep(random, kind, name) {
  const target = { kind: kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision', name, nth: random.pick(0, 1, 2) };
  return random.pick(
    { ...target, delete: {} },
    { ...target, patch: { metadata: { ownerReferences: null } } },
    kind === 'Deployment' ? { ...target, patch: { spec: { replicas: random.pick(0, 3) } } } : { ...target, delete: {} },
  );
}

/** Makes a function that gives the next step for one name. Two workloads never select the same pods, and race for them. */
export function replicatedSteps(random, firstKind, name) {
  let kind = firstKind;
  let exists = false;
  let holdsPod = false;
  const habits = someHabits(random, kind);
  return (serial) => {
    if (!exists) {
      exists = true;
      return creation(random, kind, name, habits);
    }
    const target = { kind, name };
    const roll = random.next();
    if (roll < 0.25)
      return {
        ...target,
        patch: { spec: { template: templatePatch(name, someVariant(random, mayPin(kind, habits)), makerOf(kind)) } },
      };
    if (roll < 0.35 && kind !== 'DaemonSet')
      return { ...target, subresource: 'scale', patch: { spec: { replicas: someReplicas(random) } } };
    if (roll < 0.55)
      return {
        ...target,
        patch: { spec: Object.fromEntries([random.pick(...Object.entries(SETTINGS[kind](random, habits)))]) },
      };
    if (roll < 0.8 && !habits.isGradual) {
      const step = podStep(random, name, serial);
      holdsPod ||= Boolean(step.patch?.metadata.finalizers);
      return step;
    }
    // A StatefulSet misses a revision only when it next runs, which may be on a timer.
    if (roll < 0.86 && ['Deployment', 'DaemonSet'].includes(kind)) return historyStep(random, kind, name);
    if (roll < 0.9) {
      const metadata = random.pick(
        { annotations: { note: String(serial) } },
        { finalizers: random.pick([HOLD], null) },
      );
      return { ...target, patch: { metadata } };
    }
    exists = false;
    if (kind.startsWith('Replica')) kind = random.pick(kind, 'ReplicaSet', 'ReplicationController');
    // A StatefulSet that waits for a pod makes its revision again, in a race with the collector.
    if (kind === 'StatefulSet' && holdsPod)
      return { ...target, delete: { propagationPolicy: random.pick('Background', 'Orphan') } };
    return { ...target, delete: somePolicy(random) };
  };
}
