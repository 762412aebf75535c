// The diagnosis of a cluster in this process.
import type { KubeObject } from '../api/object.ts';
import { type Diagnosis, diagnose } from './index.ts';
import type { Dumped } from './input/objects.ts';
import { Inputs } from './inputs.ts';
import { secretsIn } from './secrets/values.ts';

/** `objects` are all that the cluster has, so whatever is not among them does not exist. `now` is cluster time. */
export async function diagnoseObjects(objects: readonly KubeObject[], now: number): Promise<Diagnosis> {
  const inputs = new Inputs();
  inputs.add('the cluster', {
    objects: objects as Dumped[],
    losses: 0,
    lineOf: () => 1,
    secrets: () => secretsIn(objects),
  });
  return diagnose(inputs, now);
}
