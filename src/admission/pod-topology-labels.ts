import type { Binding, Pod } from '../api/generated/core-v1.ts';
import type { AdmissionRequest, AdmissionStep, AdmissionTarget } from '../registry/admission.ts';

const isBinding = ({ subresource }: AdmissionTarget): boolean => subresource === 'binding';

async function copyLabels({ context }: AdmissionRequest, { metadata }: Pod | Binding, name: string): Promise<void> {
  const node = await context.client.resource('v1', 'Node').find({ name });
  const domain = context.release.has.standardTopologyLabels ? 'topology.kubernetes.io' : 'topology.k8s.io';
  const copied = Object.entries(node?.metadata.labels ?? {}).filter(
    ([key]) => key === `${domain}/zone` || key === `${domain}/region`,
  );
  if (copied.length) metadata.labels = { ...metadata.labels, ...Object.fromEntries(copied) };
}

/** Gives a pod the zone and region of its node, as it is bound or created there. */
export const podTopologyLabels: AdmissionStep = {
  name: 'PodTopologyLabels',
  handles: (target) =>
    target.operation === 'CREATE' &&
    target.resource.collection === 'pods' &&
    (!target.subresource || isBinding(target)),
  mutate(request) {
    const object = request.object as Pod & Binding;
    const node = isBinding(request) ? object.target.kind === 'Node' && object.target.name : object.spec.nodeName;
    return node ? copyLabels(request, object, node) : undefined;
  },
};
