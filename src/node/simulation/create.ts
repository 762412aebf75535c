import type { Pod } from '../../api/generated/core-v1.ts';
import { hasReason } from '../../api/status.ts';
import { messageOf } from '../../base/log.ts';
import type { ControllerContext } from '../../client/controller.ts';
import { createAuthority, issueServingCertificate } from '../../pki/certificates.ts';
import { type CreatedObject, TLS_KEYS, type TlsSecret } from '../../runtime/simulated/creations.ts';
import type { Rule } from '../../runtime/simulated/outcome.ts';
import { subjectOf } from '../managed-pod.ts';
import type { SimulationNotes } from './notes.ts';

const MAX_COMMON_NAME = 64;

function secretOf({ name, namespace, dnsNames, keys }: TlsSecret): CreatedObject {
  const names = { ...TLS_KEYS, ...keys };
  const authority = createAuthority();
  const { cert, key } = issueServingCertificate(authority, name.slice(0, MAX_COMMON_NAME), dnsNames);
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, namespace },
    type: names.cert === TLS_KEYS.cert && names.key === TLS_KEYS.key ? 'kubernetes.io/tls' : 'Opaque',
    stringData: { [names.cert]: cert, [names.key]: key, [names.ca]: authority.cert },
  };
}

/** Creates those of a rule's objects that do not exist. Resolves to whether they all do now. */
export async function createFor(
  { client, events, signal }: ControllerContext,
  notes: SimulationNotes,
  pod: Pod,
  { create, tlsSecrets, description }: Rule,
): Promise<boolean> {
  let isComplete = true;
  for (const object of [...create, ...tlsSecrets.map(secretOf)]) {
    const metadata = { ...object.metadata, namespace: object.metadata.namespace ?? pod.metadata.namespace };
    const subject = `${object.kind} ${metadata.name}`;
    try {
      const api = client.resource<CreatedObject>(object.apiVersion, object.kind);
      if (!(await api.find(metadata))) {
        await api.create({ ...object, metadata });
        events.normal(subjectOf(pod), 'SuccessfulCreate', `Created ${subject}, as a simulate rule says`);
      }
      notes.created(subject);
    } catch (error) {
      if (hasReason(error, 'AlreadyExists') || signal.aborted) continue;
      const message = `${description} could not create ${subject}: ${messageOf(error)}`;
      events.warning(subjectOf(pod), 'FailedCreate', message);
      notes.couldNotCreate(subject, message);
      isComplete = false;
    }
  }
  return isComplete;
}
