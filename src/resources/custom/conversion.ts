import type { CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { unclassified } from '../../api/status.ts';

/** Gives objects another apiVersion. The results are neither pruned nor defaulted. */
export async function convertCustom(
  { spec }: CustomResourceDefinition,
  objects: readonly KubeObject[],
  apiVersion: string,
): Promise<KubeObject[]> {
  if (spec.conversion?.strategy === 'Webhook') throw unclassified('Coracle does not support conversion webhooks');
  return objects.map((object) => ({ ...object, apiVersion }));
}
