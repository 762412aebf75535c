import type { BoundObjectReference, TokenRequest } from '../../api/generated/authentication-v1.ts';
import type { ServiceAccount } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { type KubeObject, splitApiVersion } from '../../api/object.ts';
import { badRequest, conflict, invalid } from '../../api/status.ts';
import { formatTime } from '../../api/time.ts';
import { Check } from '../../api/validation/check.ts';
import type { Grant, Named } from '../../registry/authenticator.ts';
import type { ActionSubresource, RequestContext } from '../../registry/resource.ts';

const KIND = { group: 'authentication.k8s.io', kind: 'TokenRequest' };
const DEFAULT_SECONDS = 3600;

const named = ({ metadata: { name = '', uid } }: KubeObject): Named => ({ name, uid });

type Bound = Pick<Grant, 'pod' | 'secret' | 'node'>;

async function findBound(reference: BoundObjectReference, context: RequestContext): Promise<Bound> {
  const { client, namespace } = context;
  const { apiVersion = '', kind = '', name = '' } = reference;
  const { group, version } = apiVersion.split('/').length > 2 ? splitApiVersion('') : splitApiVersion(apiVersion);
  if (group || !['Pod', 'Secret', 'Node'].includes(kind))
    throw badRequest(`cannot bind token to object of type ${group}/${version}, Kind=${kind}`);
  if (kind === 'Node' && !context.release.gates.ServiceAccountTokenNodeBinding)
    throw badRequest(
      'cannot bind token to a Node object as the "ServiceAccountTokenNodeBinding" feature-gate is disabled',
    );
  if (!name) throw badRequest('Name parameter required.');
  const nodes = client.resource('v1', 'Node');
  if (kind === 'Node') return { node: named(await nodes.get({ name })) };
  if (kind === 'Secret') return { secret: named(await client.resource('v1', 'Secret').get({ namespace, name })) };

  const pod = await client.resource('v1', 'Pod').get({ namespace, name });
  const { serviceAccountName, nodeName } = pod.spec;
  if (serviceAccountName !== context.name) {
    throw badRequest(
      `cannot bind token for serviceaccount ${quote(context.name)} to pod running with different serviceaccount name.`,
    );
  }
  const node = nodeName ? named((await nodes.find({ name: nodeName })) ?? { metadata: { name: nodeName } }) : undefined;
  return { pod: named(pod), node };
}

async function bind(reference: BoundObjectReference, context: RequestContext): Promise<Bound> {
  const bound = await findBound(reference, context);
  const { kind = '', name = '', uid } = reference;
  if (!uid || uid === (bound.pod ?? bound.secret ?? bound.node)?.uid) return bound;
  throw conflict(
    { group: '', plural: kind },
    name,
    `the UID in the bound object reference (${uid}) does not match the UID in record. The object might have been deleted and then recreated`,
  );
}

export const token: ActionSubresource<ServiceAccount, TokenRequest> = {
  type: 'action',
  apiVersion: 'authentication.k8s.io/v1',
  kind: KIND.kind,
  keepsUid: ({ has }) => has.tokenRequestUid,
  defaults({ spec }) {
    spec.expirationSeconds ??= DEFAULT_SECONDS;
  },
  async prepare(draft, parent, { name, namespace, tokens, now, release, warn }) {
    const { metadata, spec } = draft;
    const at = new Check();
    if (metadata.name && metadata.name !== name)
      at.field('metadata.name').invalid(metadata.name, 'must match the service account name if specified');
    else if (metadata.namespace && metadata.namespace !== namespace)
      at.field('metadata.namespace').invalid(
        metadata.namespace,
        'must match the service account namespace if specified',
      );
    if (at.causes.length) throw invalid(KIND, name, at.causes);
    const serviceaccount = named(await parent.get());
    if (release.has.tokenRequestUid && metadata.uid && metadata.uid !== serviceaccount.uid) {
      const why = `the UID in the token request (${metadata.uid}) does not match the UID of the service account (${serviceaccount.uid})`;
      const gate = 'TokenRequestServiceAccountUIDValidation';
      if (release.gates[gate]) throw conflict({ group: KIND.group, plural: KIND.kind }, name, why);
      warn(`${why} but ${gate} is not enabled. In the future, this will return a conflict error`);
    }
    const seconds = spec.expirationSeconds ?? DEFAULT_SECONDS;
    const lifetime = at.field('spec.expirationSeconds');
    if (seconds < 600) lifetime.invalid(seconds, 'may not specify a duration less than 10 minutes');
    if (seconds > 2 ** 32) lifetime.invalid(seconds, 'may not specify a duration larger than 2^32 seconds');
    if (at.causes.length) throw invalid(KIND, '', at.causes);

    const uid = release.has.tokenRequestUid ? metadata.uid || serviceaccount.uid : undefined;
    draft.metadata = { ...metadata, ...serviceaccount, uid, creationTimestamp: formatTime(now) };
    spec.audiences ??= [...tokens.audiences];
    draft.status = { token: '', expirationTimestamp: null };
  },
  async create(request, parent, context) {
    const { namespace, tokens } = context;
    const { audiences, boundObjectRef, expirationSeconds: seconds } = request.spec;
    const isUidChecked = context.release.gates.TokenRequestServiceAccountUIDValidation;
    const serviceaccount = named(isUidChecked ? request : await parent.get());
    const bound = boundObjectRef && (await bind(boundObjectRef, context));
    return {
      ...request,
      status: {
        token: await tokens.issue({ namespace, serviceaccount, ...bound }, audiences ?? [], Number(seconds)),
        // Credentials live in real time, whatever the cluster's clock says.
        expirationTimestamp: formatTime(Date.now() + Number(seconds) * 1000),
      },
    };
  },
};
