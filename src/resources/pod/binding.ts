import type { Binding, Pod } from '../../api/generated/core-v1.ts';
import { aggregate, quote } from '../../api/go-format.ts';
import type { Status } from '../../api/object.ts';
import { badRequest, conflict, success, unclassified } from '../../api/status.ts';
import { Check } from '../../api/validation/check.ts';
import { type ActionSubresource, defineResource, type Parent, type RequestContext } from '../../registry/resource.ts';
import { setCondition } from './conditions.ts';

function obstacle({ metadata, spec }: Pod): string | undefined {
  if (metadata.deletionTimestamp) return `pod ${metadata.name} is being deleted, cannot be assigned to a host`;
  if (spec.nodeName) return `pod ${metadata.name} is already assigned to node ${quote(spec.nodeName)}`;
  return spec.schedulingGates && `pod ${metadata.name} has non-empty .spec.schedulingGates`;
}

function failedPrecondition(wanted: Binding['metadata'], { metadata }: Pod, dryRun: boolean): string | undefined {
  const [field, label] =
    wanted.uid && wanted.uid !== metadata.uid
      ? (['uid', 'UID'] as const)
      : (['resourceVersion', 'ResourceVersion'] as const);
  if (!wanted[field] || wanted[field] === metadata[field]) return undefined;
  const key = `${dryRun ? '' : '/registry'}/pods/${metadata.namespace}/${metadata.name}`;
  const detail = `${label} in precondition: ${wanted[field]}, ${label} in object meta: ${metadata[field]}`;
  return `StorageError: invalid object, Code: 4, Key: ${key}, ResourceVersion: 0, AdditionalErrorMsg: Precondition failed: ${detail}`;
}

function checkTarget({ target }: Binding): void {
  const at = new Check();
  if (target.kind && target.kind !== 'Node') at.field('target.kind').notSupported(target.kind, ['Node', '<empty>']);
  at.field('target.name').present(target.name);
  if (at.causes.length) throw unclassified(aggregate(at.causes.map(({ field, message }) => `${field}: ${message}`)));
}

async function bind({ metadata, target }: Binding, pod: Parent<Pod>, context: RequestContext): Promise<Status> {
  await pod.modify((draft) => {
    const { name = '' } = metadata;
    const stale = failedPrecondition(metadata, draft, context.dryRun);
    const problem = obstacle(draft);
    if (stale) throw conflict({ group: '', plural: 'pods' }, name, stale);
    if (problem) throw conflict({ group: '', plural: 'pods/binding' }, name, problem);
    draft.spec.nodeName = target.name;
    if (metadata.annotations) draft.metadata.annotations = { ...draft.metadata.annotations, ...metadata.annotations };
    const { gates } = context.release;
    if (gates.PodTopologyLabelsAdmission && metadata.labels)
      draft.metadata.labels = { ...draft.metadata.labels, ...metadata.labels };
    if (gates.ClearingNominatedNodeNameAfterBinding) draft.status.nominatedNodeName = undefined;
    setCondition(draft.status, { type: 'PodScheduled', status: 'True' }, context.now);
  });
  return success(undefined, 201);
}

export const binding: ActionSubresource<Pod, Binding> = {
  type: 'action',
  apiVersion: 'v1',
  kind: 'Binding',
  keepsUid: () => true,
  prepare(body, _, context) {
    if (body.metadata.name !== context.name) throw badRequest('name in URL does not match name in Binding object');
    checkTarget(body);
  },
  create: bind,
};

/** The older way to bind a pod, which names it in the body alone. */
export const bindings = defineResource<Binding>({
  group: '',
  version: 'v1',
  kind: 'Binding',
  plural: 'bindings',
  namespaced: true,
  verbs: ['create'],
  computed: {
    create(body, context, parentOf) {
      checkTarget(body);
      return bind(body, parentOf<Pod>('pods', body.metadata.name ?? ''), context);
    },
  },
  validate() {},
  validateUpdate() {},
});
