import { createHash } from 'node:crypto';
import type { Node, PersistentVolume, Pod } from '../../api/generated/core-v1.ts';
import type { VolumeAttachment } from '../../api/generated/storage-v1.ts';
import { keyOf } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import type { Indexer } from '../../client/cache.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../client/controller.ts';
import { isPodTerminal } from '../../rules/pod-status.ts';
import { byClaimRef } from '../../rules/volume-match.ts';
import { annotationOf, claimKeysOf } from '../../rules/volumes.ts';

const MANAGED = 'volumes.kubernetes.io/controller-managed-attach-detach';
const CSI = 'kubernetes.io/csi/';

const mountersByNode: Indexer<Pod> = (pod) =>
  pod.spec.nodeName && !isPodTerminal(pod) && claimKeysOf(pod).length > 0 ? [pod.spec.nodeName] : [];
const attachedTo: Indexer<VolumeAttachment> = ({ spec }) => [spec.nodeName];
const byVolume: Indexer<VolumeAttachment> = ({ spec }) => [spec.source.persistentVolumeName ?? ''];
const byDriver: Indexer<PersistentVolume> = ({ spec }) => (spec.csi ? [spec.csi.driver] : []);

const uniqueName = ({ spec: { csi } }: PersistentVolume): string => `${CSI}${csi?.driver}^${csi?.volumeHandle}`;
const attachmentName = ({ spec: { csi } }: PersistentVolume, node: string): string =>
  `csi-${createHash('sha256').update(`${csi?.volumeHandle}${csi?.driver}${node}`).digest('hex')}`;
const isShareable = ({ spec }: PersistentVolume): boolean =>
  Boolean(spec.accessModes?.some((mode) => mode.endsWith('Many')));
const isOutOfService = ({ spec }: Node): boolean =>
  Boolean(spec.taints?.some(({ key }) => key === 'node.kubernetes.io/out-of-service'));
const concerns = (node?: Node): unknown =>
  node && [annotationOf(node, MANAGED), node.status.volumesInUse, isOutOfService(node)];

function setUp({ collection, events }: ControllerContext): Reconciler {
  const pods = collection('v1', 'Pod');
  const nodes = collection('v1', 'Node');
  const claims = collection('v1', 'PersistentVolumeClaim');
  const volumes = collection('v1', 'PersistentVolume');
  const drivers = collection('storage.k8s.io/v1', 'CSIDriver');
  const attachments = collection('storage.k8s.io/v1', 'VolumeAttachment');
  const usersOf = (volume: PersistentVolume): Pod[] =>
    byClaimRef(volume).flatMap((key) => pods.cache.by(claimKeysOf, key));
  const nodesUsing = (volume?: PersistentVolume): string[] =>
    volume?.spec.csi ? usersOf(volume).flatMap(mountersByNode) : [];
  const volumeOf = ({ spec }: VolumeAttachment) => volumes.cache.get(spec.source.persistentVolumeName ?? '');

  /** By the name of the attachment that each needs. */
  function wantedOn(node: string): Map<string, PersistentVolume> {
    const wanted = new Map<string, PersistentVolume>();
    for (const key of pods.cache.by(mountersByNode, node).flatMap(claimKeysOf)) {
      const claim = claims.cache.get(key);
      const volume = claim?.status.phase === 'Bound' ? volumes.cache.get(claim.spec.volumeName ?? '') : undefined;
      if (volume?.spec.csi && drivers.cache.get(volume.spec.csi.driver)?.spec.attachRequired !== false)
        wanted.set(attachmentName(volume, node), volume);
    }
    return wanted;
  }

  function tell(volume: PersistentVolume, node: string, message: string, succeeded = false): void {
    for (const pod of usersOf(volume).filter(({ spec }) => spec.nodeName === node)) {
      if (succeeded) events.normal(pods.reference(pod), 'SuccessfulAttachVolume', message);
      else events.warning(pods.reference(pod), 'FailedAttachVolume', message);
    }
  }

  async function attach(name: string, volume: PersistentVolume, nodeName: string): Promise<void> {
    const persistentVolumeName = volume.metadata.name;
    if (isShareable(volume) || !attachments.cache.has(byVolume, persistentVolumeName)) {
      await attachments.create({
        metadata: { name },
        spec: { attacher: volume.spec.csi?.driver, nodeName, source: { persistentVolumeName } },
      });
      return;
    }
    const holders = attachments.cache.by(byVolume, persistentVolumeName).flatMap(attachedTo);
    const others = usersOf(volume).filter((pod) => mountersByNode(pod).some((node) => holders.includes(node)));
    const why =
      others.length > 0
        ? `Volume is already used by pod(s) ${others.map(({ metadata }) => metadata.name).join(', ')}`
        : "Volume is already exclusively attached to one node and can't be attached to another";
    tell(volume, nodeName, `Multi-Attach error for volume "${persistentVolumeName}" ${why}`);
  }

  async function report(node: Node, attached: PersistentVolume[]): Promise<void> {
    const before = node.status.volumesAttached ?? [];
    const ours = attached.map((volume) => ({ name: uniqueName(volume), devicePath: '' }));
    const volumesAttached = [...before.filter(({ name }) => !name.startsWith(CSI)), ...ours];
    if (deepEqual(before, volumesAttached)) return;
    await nodes.update({ ...node, status: { ...node.status, volumesAttached } }, 'status');
    for (const volume of attached.filter((each) => !before.some(({ name }) => name === uniqueName(each))))
      tell(volume, keyOf(node.metadata), `AttachVolume.Attach succeeded for volume "${volume.metadata.name}" `, true);
  }

  async function reconcile(nodeName: string): Promise<void> {
    const node = nodes.cache.get(nodeName);
    if (node && annotationOf(node, MANAGED) === undefined) return;
    const wanted = node ? wantedOn(nodeName) : new Map<string, PersistentVolume>();
    const mounted = (node && !isOutOfService(node) && node.status.volumesInUse) || [];
    const attached: PersistentVolume[] = [];
    const spare: VolumeAttachment[] = [];
    for (const attachment of attachments.cache.by(attachedTo, nodeName)) {
      const { metadata, status } = attachment;
      const volume = volumeOf(attachment);
      // One by another name was made by someone else.
      if (!volume?.spec.csi || metadata.deletionTimestamp || metadata.name !== attachmentName(volume, nodeName))
        continue;
      if (!wanted.has(metadata.name) && !mounted.includes(uniqueName(volume))) spare.push(attachment);
      else if (status.attached) attached.push(volume);
      else if (status.attachError)
        tell(
          volume,
          nodeName,
          `AttachVolume.Attach failed for volume "${volume.metadata.name}" : ${status.attachError.message}`,
        );
    }
    // The node must stop counting on a volume before it is taken away.
    if (node) await report(node, attached);
    for (const attachment of spare) await attachments.delete(attachment);
    for (const [name, volume] of wanted) if (!attachments.cache.get(name)) await attach(name, volume, nodeName);
  }

  return {
    triggers: [
      on(pods, ({ old, current }) => {
        const before = old && mountersByNode(old)[0];
        const after = current && mountersByNode(current)[0];
        return before === after ? [] : [before ?? after ?? ''];
      }),
      on(nodes, ({ object, old, current }) => {
        const name = keyOf(object.metadata);
        const matters = pods.cache.has(mountersByNode, name) || attachments.cache.has(attachedTo, name);
        return matters && !deepEqual(concerns(old), concerns(current)) ? [name] : [];
      }),
      on(claims, ({ object }) => nodesUsing(volumes.cache.get(object.spec.volumeName ?? ''))),
      on(volumes, ({ object }) => nodesUsing(object)),
      on(drivers, ({ object }) => volumes.cache.by(byDriver, object.metadata.name).flatMap(nodesUsing)),
      on(attachments, ({ object, current }) => [
        object.spec.nodeName,
        ...(current ? [] : nodesUsing(volumeOf(object))),
      ]),
    ],
    // One node at a time, so that two cannot both take a volume that only one may have.
    concurrency: 1,
    reconcile,
  };
}

export const attachDetachController: Controller = {
  name: 'persistentvolume-attach-detach-controller',
  eventSource: { component: 'attachdetach-controller' },
  setUp,
};
