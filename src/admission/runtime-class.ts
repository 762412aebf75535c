import type { Pod } from '../api/generated/core-v1.ts';
import type { RuntimeClass } from '../api/generated/node-v1.ts';
import { quote } from '../api/go-format.ts';
import { compareQuantities } from '../api/quantity.ts';
import { sentEmpty } from '../api/sent-empty.ts';
import { unclassified } from '../api/status.ts';
import { pathSegment } from '../api/validation/formats.ts';
import { own } from '../base/json.ts';
import { type AdmissionRequest, type AdmissionStep, refuse } from '../registry/admission.ts';
import { withoutRedundant } from './redundant-tolerations.ts';
import { isWriteTo } from './targets.ts';

async function classOf(request: AdmissionRequest, name: string): Promise<RuntimeClass> {
  const problems = pathSegment(name);
  if (problems.length) throw unclassified(`invalid resource name ${quote(name)}: [${problems.join(' ')}]`);
  const found = await request.context.client.resource('node.k8s.io/v1', 'RuntimeClass').find({ name });
  if (!found) throw refuse(request, `pod rejected: RuntimeClass ${quote(name)} not found`);
  return found;
}

function checkOverhead(
  request: AdmissionRequest,
  { spec: { overhead = {} } }: Pod,
  fixed: Record<string, string> = {},
): void {
  const agrees = (name: string): boolean =>
    Object.hasOwn(overhead, name) === Object.hasOwn(fixed, name) &&
    !compareQuantities(own(overhead, name), own(fixed, name));
  if (!Object.keys({ ...overhead, ...fixed }).every(agrees))
    throw refuse(request, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead");
}

const hasOverhead = ({ spec }: Pod): boolean => Boolean(spec.overhead ?? sentEmpty(spec, 'overhead'));

async function applyClass(request: AdmissionRequest, pod: Pod, name: string): Promise<void> {
  const { spec } = pod;
  const { overhead, scheduling } = await classOf(request, name);
  if (overhead && hasOverhead(pod)) checkOverhead(request, pod, overhead.podFixed);
  if (overhead) spec.overhead = { ...overhead.podFixed };
  if (!scheduling) return;
  for (const [key, value] of Object.entries(scheduling.nodeSelector ?? {})) {
    const given = own(spec.nodeSelector, key) ?? value;
    if (given !== value)
      throw refuse(
        request,
        `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${value}; pod.spec.nodeSelector[${key}] = ${given}`,
      );
  }
  spec.nodeSelector = { ...spec.nodeSelector, ...scheduling.nodeSelector };
  spec.tolerations = withoutRedundant([...(spec.tolerations ?? []), ...structuredClone(scheduling.tolerations ?? [])]);
}

async function validateOverhead(request: AdmissionRequest, pod: Pod): Promise<void> {
  const name = pod.spec.runtimeClassName;
  const overhead = name ? (await classOf(request, name)).overhead : undefined;
  if (overhead) checkOverhead(request, pod, overhead.podFixed);
  else if (hasOverhead(pod))
    throw refuse(request, 'pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead');
}

/** Gives a pod the overhead and the placement of its runtime class. */
export const runtimeClass: AdmissionStep = {
  name: 'RuntimeClass',
  handles: (target) => target.operation === 'CREATE' && isWriteTo(target, 'pods'),
  mutate(request) {
    const pod = request.object as Pod;
    const name = pod.spec.runtimeClassName;
    if (name === '') throw unclassified('resource name may not be empty');
    return name ? applyClass(request, pod, name) : undefined;
  },
  validate: (request) => validateOverhead(request, request.object as Pod),
};
