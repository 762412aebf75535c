import type { Node } from '../api/generated/core-v1.ts';
import type { AdmissionStep } from '../registry/admission.ts';
import { isWriteTo } from './targets.ts';

const NOT_READY = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };

/** Keeps pods off a new node until a controller has seen that it is ready. */
export const taintNodesByCondition: AdmissionStep<Node> = {
  name: 'TaintNodesByCondition',
  handles: (target) => target.operation === 'CREATE' && isWriteTo(target, 'nodes'),
  mutate({ object }) {
    const taints = object?.spec.taints ?? [];
    const tainted = taints.some(({ key, effect }) => key === NOT_READY.key && effect === NOT_READY.effect);
    if (object && !tainted) object.spec.taints = [...taints, { ...NOT_READY }];
  },
};
