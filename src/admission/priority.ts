import type { Pod } from '../api/generated/core-v1.ts';
import type { PriorityClass } from '../api/generated/scheduling-v1.ts';
import type { Client } from '../client/client.ts';
import { type AdmissionRequest, type AdmissionStep, refuse } from '../registry/admission.ts';
import { isWriteTo } from './targets.ts';

const classesOf = (client: Client) => client.resource('scheduling.k8s.io/v1', 'PriorityClass');

/** A race can leave several defaults, of which the lowest counts. */
async function defaultClass({ registry }: AdmissionRequest): Promise<PriorityClass | undefined> {
  const items = (await registry.store.list('priorityclasses')).objects as PriorityClass[];
  return items.filter(({ globalDefault }) => globalDefault).sort((a, b) => a.value - b.value)[0];
}

async function resolvePriority(request: AdmissionRequest, { spec }: Pod): Promise<void> {
  const { client } = request.context;
  const name = spec.priorityClassName;
  const chosen = await (name ? classesOf(client).find({ name }) : defaultClass(request));
  if (name && !chosen) throw refuse(request, `no PriorityClass with name ${name} was found`);
  const { value = 0, preemptionPolicy = 'PreemptLowerPriority' } = chosen ?? {};
  const mismatch = (what: string, given: unknown, computed: unknown) =>
    refuse(
      request,
      `the ${what} (${given}) must not be provided in pod spec; priority admission controller computed ${computed} from the given PriorityClass name`,
    );
  if ((spec.priority ?? value) !== value) throw mismatch('integer value of priority', spec.priority, value);
  if ((spec.preemptionPolicy ?? preemptionPolicy) !== preemptionPolicy) {
    throw mismatch('string value of PreemptionPolicy', spec.preemptionPolicy, preemptionPolicy);
  }
  if (chosen) spec.priorityClassName = chosen.metadata.name;
  spec.priority = value;
  spec.preemptionPolicy = preemptionPolicy;
}

/** Gives a pod the priority of its class, allows only one default class, and keeps the system's classes. */
export const priority: AdmissionStep = {
  name: 'Priority',
  handles: (target) =>
    isWriteTo(target, 'priorityclasses', 'scheduling.k8s.io') ||
    (target.operation !== 'DELETE' && isWriteTo(target, 'pods')),
  mutate(request) {
    if (request.resource.plural !== 'pods') return;
    const pod = request.object as Pod;
    const old = request.oldObject as Pod | undefined;
    if (!old) return resolvePriority(request, pod);
    if (pod.spec === old.spec) return;
    pod.spec.priority ??= old.spec.priority;
    pod.spec.preemptionPolicy ??= old.spec.preemptionPolicy;
  },
  async validate(request) {
    if (request.resource.plural === 'pods') return;
    if (request.operation === 'DELETE' && request.name.startsWith('system-')) {
      throw refuse(request, 'this is a system priority class and cannot be deleted');
    }
    if (!(request.object as PriorityClass | undefined)?.globalDefault) return;
    const existing = (await defaultClass(request))?.metadata.name;
    if (existing && (request.operation === 'CREATE' || existing !== request.name)) {
      throw refuse(request, `PriorityClass ${existing} is already marked as default. Only one default can exist`);
    }
  },
};
