// Steps on classes, volumes, claims, and the pods that mount them.
import { ID } from '../stage.ts';
import { clusterName } from './kinds.ts';
import { HOLD, template } from './templates.ts';

const CLASS = clusterName('class');
/** No two are equal, because among equal volumes upstream takes any. */
const SIZES = { small: '1Gi', large: '3Gi', named: '2Gi' };
const CLAIMS = ['first', 'second'];

const storageClass = ({ pick, chance }) => ({
  metadata: { name: CLASS },
  provisioner: pick(
    'kubernetes.io/no-provisioner',
    'kubernetes.io/no-provisioner',
    'coracle/local',
    'example.com/absent',
  ),
  reclaimPolicy: pick('Delete', 'Retain'),
  allowVolumeExpansion: chance(0.6),
});

const volume = ({ pick, chance }, name) => ({
  metadata: { name: clusterName(name) },
  spec: {
    storageClassName: name === 'named' ? '' : CLASS,
    capacity: { storage: SIZES[name] },
    accessModes: pick(['ReadWriteOnce'], ['ReadWriteOnce', 'ReadOnlyMany']),
    volumeMode: chance(0.1) ? 'Block' : undefined,
    persistentVolumeReclaimPolicy: pick('Retain', 'Retain', 'Delete'),
    hostPath: { path: `/nowhere/${name}` },
    claimRef:
      name !== 'small' && chance(0.3) ? { namespace: ID, name: name === 'named' ? 'second' : 'first' } : undefined,
  },
});

const claimSpec = ({ pick }, storage) => ({
  storageClassName: CLASS,
  accessModes: pick(['ReadWriteOnce'], ['ReadWriteOnce'], ['ReadOnlyMany']),
  resources: { requests: { storage } },
});

function pod(random, name, claimName) {
  const source = claimName
    ? { persistentVolumeClaim: { claimName } }
    : { ephemeral: { volumeClaimTemplate: { spec: { ...claimSpec(random, '1Gi'), storageClassName: 'standard' } } } };
  const { spec } = template(name, 'one', 0, { volumes: [{ name: 'data', ...source }] });
  return { metadata: { name }, spec };
}

/** Two claims that waited for one volume would race for it, so the second names a volume of its own, or asks for too much. */
export function storageSteps(random) {
  const { pick, chance } = random;
  const binding = pick('Immediate', 'Immediate', 'WaitForFirstConsumer');
  const subjects = [
    {
      kind: 'StorageClass',
      name: CLASS,
      make: () => ({ ...storageClass(random), ...modeFor(binding, random) }),
      edits: () => [],
    },
    ...Object.keys(SIZES).map((name) => ({
      kind: 'PersistentVolume',
      name: clusterName(name),
      make: () => volume(random, name),
      edits: () => [
        { spec: { claimRef: null } },
        { spec: { persistentVolumeReclaimPolicy: pick('Retain', 'Delete') } },
        { metadata: { finalizers: null } },
      ],
    })),
    ...CLAIMS.map((name) => ({
      kind: 'PersistentVolumeClaim',
      name,
      make: () => {
        const named = { ...claimSpec(random, pick('1Gi', '2Gi', '3Gi')), volumeName: clusterName('named') };
        const second = chance(0.3) ? claimSpec(random, '5Gi') : { ...named, storageClassName: pick(CLASS, '', '', '') };
        return { metadata: { name }, spec: name === 'first' ? claimSpec(random, pick('1Gi', '1Gi', '2Gi')) : second };
      },
      edits: () => [
        { spec: { resources: { requests: { storage: '6Gi' } } } },
        { metadata: { finalizers: pick([HOLD], null) } },
      ],
    })),
    ...[...CLAIMS, undefined].map((claimName) => ({
      kind: 'Pod',
      name: `user-${claimName ?? 'own'}`,
      make: () => pod(random, `user-${claimName ?? 'own'}`, claimName),
      edits: () => [{ metadata: { finalizers: pick([HOLD], null) } }],
    })),
  ];
  const existing = new Set();
  return () => {
    const subject = existing.size === 0 && chance(0.7) ? subjects[0] : pick(...subjects);
    const { kind, name } = subject;
    if (!existing.has(subject)) {
      existing.add(subject);
      return { kind, create: subject.make() };
    }
    const patch = chance(0.45) && pick(...subject.edits());
    if (patch) return { kind, name, patch };
    existing.delete(subject);
    return { kind, name, delete: {} };
  };
}

/** The scheduler would wait ten minutes for a provisioner that is not there. */
const modeFor = (volumeBindingMode, { pick }) =>
  volumeBindingMode === 'Immediate'
    ? { volumeBindingMode }
    : { volumeBindingMode, provisioner: pick('kubernetes.io/no-provisioner', 'coracle/local') };
