// What a real cluster gets from a CSI driver's provisioner and resizer. It keeps the objects, and touches no disk.
import type { NodeSelectorTerm, PersistentVolume, PersistentVolumeClaim } from '../../api/generated/core-v1.ts';
import type { StorageClass } from '../../api/generated/storage-v1.ts';
import { type Input, keyOf } from '../../api/object.ts';
import { compareQuantities } from '../../api/quantity.ts';
import { hasReason } from '../../api/status.ts';
import type { Indexer } from '../../client/cache.ts';
import type { ResourceClient } from '../../client/client.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../client/controller.ts';
import { byClaimRef } from '../../rules/volume-match.ts';
import {
  annotationOf,
  isDefaultClass,
  LOCAL_VOLUMES,
  PROVISIONED_BY,
  PROVISIONER,
  SELECTED_NODE,
  storageClassOf,
  waitsForConsumer,
} from '../../rules/volumes.ts';

const NAME = 'coracle/local';
const HOSTNAME = 'kubernetes.io/hostname';

const requestedByClass: Indexer<PersistentVolumeClaim> = (claim) =>
  !claim.spec.volumeName && annotationOf(claim, PROVISIONER) === NAME ? [storageClassOf(claim) ?? ''] : [];

const isOurs = (volume: PersistentVolume): boolean => annotationOf(volume, PROVISIONED_BY) === NAME;

/** Only at start, so that a user can delete the class or choose another default. */
async function offerDefaultClass(classes: ResourceClient<StorageClass>): Promise<void> {
  const { items } = await classes.list();
  if (items.some((each) => each.metadata.name === 'standard' || isDefaultClass(each))) return;
  const metadata = { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } };
  try {
    await classes.create({
      metadata,
      provisioner: NAME,
      volumeBindingMode: 'WaitForFirstConsumer',
      allowVolumeExpansion: true,
    });
  } catch (error) {
    if (!hasReason(error, 'AlreadyExists')) throw error;
  }
}

function unsupported({ spec }: PersistentVolumeClaim): string | undefined {
  if (spec.selector) return 'claim.Spec.Selector is not supported';
  return spec.volumeAttributesClassName ? `${NAME} has no volume attributes` : undefined;
}

function placesOf(
  { allowedTopologies }: StorageClass,
  node?: string,
  hostname?: string,
): NodeSelectorTerm[] | undefined {
  if (hostname) return [{ matchExpressions: [{ key: HOSTNAME, operator: 'In', values: [hostname] }] }];
  if (node) return [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  return allowedTopologies?.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map(({ key, values }) => ({ key, operator: 'In', values: values ?? [] })),
  }));
}

async function setUp({ collection, events }: ControllerContext): Promise<Reconciler> {
  const claims = collection('v1', 'PersistentVolumeClaim');
  const volumes = collection('v1', 'PersistentVolume');
  const classes = collection('storage.k8s.io/v1', 'StorageClass');
  const nodes = collection('v1', 'Node');
  await offerDefaultClass(classes.api);

  async function provision(claim: PersistentVolumeClaim, storageClass: StorageClass): Promise<void> {
    const name = `pvc-${claim.metadata.uid}`;
    const node = annotationOf(claim, SELECTED_NODE);
    if (volumes.cache.get(name) || claim.metadata.deletionTimestamp || (waitsForConsumer(storageClass) && !node))
      return;
    const claimRef = claims.reference(claim);
    const problem = unsupported(claim);
    if (problem) {
      const message = `failed to provision volume with StorageClass "${storageClass.metadata.name}": ${problem}`;
      return events.warning(claimRef, 'ProvisioningFailed', message);
    }
    const source = claim.spec.dataSourceRef ?? claim.spec.dataSource;
    if (source)
      events.warning(
        claimRef,
        'NotSupported',
        `Coracle copies nothing from ${source.kind} ${source.name}, so the volume is empty`,
      );
    events.normal(
      claimRef,
      'Provisioning',
      `External provisioner is provisioning volume for claim "${keyOf(claimRef)}"`,
    );
    const nodeSelectorTerms = placesOf(storageClass, node, nodes.cache.get(node ?? '')?.metadata.labels?.[HOSTNAME]);
    const spec: Input<PersistentVolume['spec']> = {
      capacity: { storage: claim.spec.resources.requests?.storage },
      hostPath: { path: `${LOCAL_VOLUMES}/${name}`, type: 'DirectoryOrCreate' },
      accessModes: claim.spec.accessModes,
      claimRef,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      storageClassName: storageClass.metadata.name,
      volumeMode: claim.spec.volumeMode,
      nodeAffinity: nodeSelectorTerms && { required: { nodeSelectorTerms } },
    };
    await volumes.create({ metadata: { name, annotations: { [PROVISIONED_BY]: NAME } }, spec });
    events.normal(claimRef, 'ProvisioningSucceeded', `Successfully provisioned volume ${name}`);
  }

  async function expand(claim: PersistentVolumeClaim, volume: PersistentVolume): Promise<void> {
    const { storage = '0' } = claim.spec.resources.requests ?? {};
    if (claim.status.phase !== 'Bound' || compareQuantities(storage, claim.status.capacity?.storage) <= 0) return;
    if (compareQuantities(storage, volume.spec.capacity?.storage) > 0)
      await volumes.update({ ...volume, spec: { ...volume.spec, capacity: { storage } } });
    await claims.update({ ...claim, status: { ...claim.status, capacity: { storage } } }, 'status');
    events.normal(claims.reference(claim), 'VolumeResizeSuccessful', 'Resize volume succeeded');
  }

  return {
    // A claim's key has a slash, and a volume's has none.
    triggers: [
      on(claims),
      on(volumes, ({ object }) => (isOurs(object) ? [keyOf(object.metadata), ...byClaimRef(object)] : [])),
      on(classes, ({ object }) =>
        claims.cache.by(requestedByClass, object.metadata.name).map(({ metadata }) => keyOf(metadata)),
      ),
    ],
    async reconcile(key) {
      const claim = claims.cache.get(key);
      const volume = volumes.cache.get(claim?.spec.volumeName ?? key);
      if (claim && !volume) {
        const storageClass = classes.cache.get(requestedByClass(claim)[0] ?? '');
        if (storageClass?.provisioner === NAME) await provision(claim, storageClass);
      }
      if (!volume || !isOurs(volume)) return;
      if (claim) return expand(claim, volume);
      const isSpent = volume.status.phase === 'Released' && volume.spec.persistentVolumeReclaimPolicy === 'Delete';
      if (isSpent && !volume.metadata.deletionTimestamp) await volumes.delete(volume);
    },
  };
}

export const localProvisionerController: Controller = {
  name: 'local-provisioner-controller',
  eventSource: { component: NAME },
  setUp,
};
