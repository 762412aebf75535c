// The API server's own controllers write to three kinds after a client does, upstream's in several steps.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

const PATIENCE_MS = 10_000;

const conditionOf = ({ status }, type) => status.conditions?.find((each) => each.type === type) ?? {};

/** For each kind, whether its controllers have nothing left to do. Waiting for a pause would fail on a loaded machine. */
const IS_DONE = {
  APIService(object) {
    const { status, reason, message } = conditionOf(object, 'Available');
    const { service } = object.spec;
    if (!service) return status === 'True' && reason === 'Local';
    return status === 'False' && message === `service/${service.name} in "${service.namespace}" is not present`;
  },
  FlowSchema(object) {
    const { status, message } = conditionOf(object, 'Dangling');
    return (
      status === 'True' && Boolean(message?.includes(`named "${object.spec.priorityLevelConfiguration.name}" but`))
    );
  },
  CustomResourceDefinition(object) {
    const { metadata, spec, status } = object;
    if (metadata.deletionTimestamp) return !metadata.finalizers?.includes('customresourcecleanup.apiextensions.k8s.io');
    return (
      isDeepStrictEqual(spec.names, status.acceptedNames) &&
      ['NamesAccepted', 'Established'].every((type) => conditionOf(object, type).status === 'True')
    );
  },
};

export const isReconciled = (kind) => kind in IS_DONE;

/** The object, or the Status that says it has gone, once its controllers are done with it. */
export async function atRest(api, path) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(5)) {
    const { status, body } = await api.quiet.get(path);
    if (status !== 200 || IS_DONE[body.kind](body)) return body;
    if (Date.now() > deadline) return { neverAtRest: body };
  }
}
