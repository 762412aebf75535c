import type { CertificateSigningRequest } from '../../api/generated/certificates-v1.ts';
import type { PersistentVolumeClaim } from '../../api/generated/core-v1.ts';
import type { ResourceSlice } from '../../api/generated/resource-v1.ts';
import { quote } from '../../api/go-format.ts';
import { qualify } from '../../api/object.ts';
import { deepEqual, own } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { parseSigningRequest } from '../../pki/signing-request.ts';
import { type AdmissionStep, refuse } from '../../registry/admission.ts';
import { NODE_LEASE_NAMESPACE, nodeNameOf } from '../../rules/node-access.ts';
import { nodes } from './nodes.ts';
import { pods } from './pods.ts';
import type { Restriction } from './restriction.ts';
import { tokens } from './tokens.ts';

const KUBELET_SIGNERS = ['kubernetes.io/kubelet-serving', 'kubernetes.io/kube-apiserver-client-kubelet'];

/** A claim without the parts that a node reports when it has resized the volume. */
function fixedPart({ metadata, spec, status }: PersistentVolumeClaim): object {
  const reported = { capacity: null, conditions: null, allocatedResources: null, allocatedResourceStatuses: null };
  return [{ ...metadata, resourceVersion: null, managedFields: null }, spec, { ...status, ...reported }];
}

const ownOnly = (noun: string, name: string, node: string): string | undefined =>
  name === node ? undefined : `can only access ${noun} with the same name as the requesting node`;

const RESTRICTIONS: Record<string, Restriction> = {
  pods,
  nodes,
  serviceaccounts: tokens,
  persistentvolumeclaims({ subresource, object, oldObject }, node) {
    if (subresource !== 'status') return 'may only update PVC status';
    if (deepEqual(fixedPart(object as PersistentVolumeClaim), fixedPart(oldObject as PersistentVolumeClaim)))
      return undefined;
    return `node ${quote(node)} is not allowed to update fields other than status.quantity and status.conditions`;
  },
  'leases.coordination.k8s.io': ({ name, context }, node) =>
    context.namespace === NODE_LEASE_NAMESPACE
      ? ownOnly('node lease', name, node)
      : `can only access leases in the "${NODE_LEASE_NAMESPACE}" system namespace`,
  'csinodes.storage.k8s.io': ({ name }, node) => ownOnly('CSINode', name, node),
  'resourceslices.resource.k8s.io'({ operation, object, oldObject }, node) {
    if (operation === 'UPDATE' || ((object ?? oldObject) as ResourceSlice | undefined)?.spec.nodeName === node)
      return undefined;
    return `can only ${operation.toLowerCase()} ResourceSlice with the same NodeName as the requesting node`;
  },
  async 'certificatesigningrequests.certificates.k8s.io'({ operation, object, context: { user, release } }) {
    if (release.gates.AllowInsecureKubeletCertificateSigningRequests) return undefined;
    const spec = operation === 'CREATE' ? (object as CertificateSigningRequest).spec : undefined;
    if (!spec || !KUBELET_SIGNERS.includes(spec.signerName)) return undefined;
    try {
      const { commonName } = await parseSigningRequest(spec.request);
      return commonName === user.name ? undefined : `can only create a node CSR with CN=${user.name}`;
    } catch (error) {
      return `unable to parse csr: ${messageOf(error)}`;
    }
  },
};

/** Holds the writes that the Node authorizer allows to the node's own objects. */
export const nodeRestriction: AdmissionStep = {
  name: 'NodeRestriction',
  handles: ({ operation }) => operation !== 'CONNECT',
  mutate(request) {
    const { resource, context } = request;
    const node = nodeNameOf(context.user);
    if (node === undefined) return;
    if (!node) throw refuse(request, `could not determine node from user ${quote(context.user.name)}`);
    const restriction = own(RESTRICTIONS, qualify(resource.plural, resource.group));
    return Promise.resolve(restriction?.(request, node)).then((problem) => {
      if (problem) throw refuse(request, problem);
    });
  },
};
