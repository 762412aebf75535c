import type { PersistentVolume } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { CLASS_ANNOTATION } from '../../rules/volumes.ts';
import { OLD_SOURCES, oldLabelWarning } from '../pod/warnings.ts';

export const MOUNT_OPTIONS = 'volume.beta.kubernetes.io/mount-options';

function annotationWarning({ metadata }: KubeObject, key: string, since: string, field: string): string[] {
  if (metadata.annotations?.[key] === undefined) return [];
  return [`metadata.annotations[${key}]: deprecated since ${since}; use "${field}" attribute instead`];
}

export const classAnnotationWarning = (object: KubeObject): string[] =>
  annotationWarning(object, CLASS_ANNOTATION, 'v1.8', 'storageClassName');

export function* volumeWarnings(volume: PersistentVolume): Iterable<string> {
  const { spec } = volume;
  yield* classAnnotationWarning(volume);
  yield* annotationWarning(volume, MOUNT_OPTIONS, 'v1.31', 'mountOptions');
  if (spec.persistentVolumeReclaimPolicy === 'Recycle') {
    const advice = 'Instead, the recommended approach is to use dynamic provisioning.';
    yield `spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. ${advice}`;
  }
  for (const [term, { matchExpressions = [] }] of (spec.nodeAffinity?.required?.nodeSelectorTerms ?? []).entries()) {
    for (const [index, { key }] of matchExpressions.entries())
      yield* oldLabelWarning(
        `spec.nodeAffinity.required.nodeSelectorTerms[${term}].matchExpressions[${index}].key`,
        key,
      );
  }
  for (const [kind, advice] of OLD_SOURCES) {
    if (kind in spec && kind !== 'flocker' && kind !== 'quobyte')
      yield `spec.${kind === 'storageos' ? 'storageOS' : kind}: ${advice}`;
  }
}
