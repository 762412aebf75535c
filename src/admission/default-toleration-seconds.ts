import type { Pod, Toleration } from '../api/generated/core-v1.ts';
import type { AdmissionStep } from '../registry/admission.ts';
import { unshareSpec } from '../registry/draft.ts';
import { isWriteTo } from './targets.ts';

const TAINTS = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];

const covers = ({ key, effect }: Toleration, taint: string): boolean =>
  (!key || key === taint) && (!effect || effect === 'NoExecute');

/** Lets a pod stay five minutes on a node that has failed, unless it says otherwise. */
export const defaultTolerationSeconds: AdmissionStep<Pod> = {
  name: 'DefaultTolerationSeconds',
  handles: (target) => (target.operation === 'CREATE' || target.operation === 'UPDATE') && isWriteTo(target, 'pods'),
  mutate({ object }) {
    if (!object) return;
    const { tolerations = [] } = object.spec;
    const added = TAINTS.filter((taint) => !tolerations.some((toleration) => covers(toleration, taint))).map(
      (key): Toleration => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }),
    );
    if (!added.length) return;
    unshareSpec(object);
    object.spec.tolerations = [...tolerations, ...added];
  },
};
