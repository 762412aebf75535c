import { POD_SPECS, WORKLOADS } from '../../compare/workload-samples.ts';

const TIME = '2020-01-01T00:00:00Z';
const KINDS = [
  'Deployment',
  'ReplicaSet',
  'StatefulSet',
  'DaemonSet',
  'ControllerRevision',
  'ReplicationController',
  'PodTemplate',
  'Job',
  'CronJob',
  'PodDisruptionBudget',
];
const COUNTS = { replicas: 2, readyReplicas: 1, availableReplicas: 1, conditions: [{ type: 'T', status: 'True' }] };

const STATUSES = {
  plain: {
    phase: 'Running',
    conditions: [{ type: 'Ready', status: 'True' }],
    hostIP: '127.0.0.1',
    hostIPs: [{ ip: '127.0.0.1' }],
    podIPs: [{ ip: '127.0.0.1' }, { ip: '::1' }],
    containerStatuses: [{ name: 'c', state: { running: {} }, user: { linux: { uid: 1, gid: 1 } } }],
  },
  deployment: COUNTS,
  replicaSet: COUNTS,
  statefulSet: COUNTS,
  replicationController: COUNTS,
  daemonSet: { desiredNumberScheduled: 1 },
  job: { startTime: TIME, active: 1, ready: 1, uncountedTerminatedPods: { failed: ['a'] } },
  indexedJob: {
    startTime: TIME,
    completionTime: TIME,
    completedIndexes: '0-2',
    failedIndexes: '3',
    conditions: ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' })),
  },
  cronJob: { lastScheduleTime: TIME, active: [{ name: 'a' }] },
  budget: { conditions: [{ type: 'T', status: 'True', reason: 'R', lastTransitionTime: TIME }] },
};

const sample = (apiVersion, kind, name, object) => ({
  apiVersion,
  kind,
  ...object,
  metadata: { name: name.toLowerCase(), labels: { m: '1', o: '2' } },
  status: STATUSES[name],
});

export const samples = [
  ...Object.entries(POD_SPECS).map(([name, spec]) => sample('v1', 'Pod', name, { spec })),
  ...Object.entries(WORKLOADS).map(([name, [apiVersion, plural, object]]) =>
    sample(
      apiVersion,
      KINDS.find((kind) => `${kind.toLowerCase()}s` === plural),
      name,
      object,
    ),
  ),
  sample('scheduling.k8s.io/v1', 'PriorityClass', 'high', { value: 1000, preemptionPolicy: 'Never' }),
];
