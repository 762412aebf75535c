import type { Container, Pod, PodSpec, ServiceAccount, Volume } from '../api/generated/core-v1.ts';
import { quote } from '../api/go-format.ts';
import { generateName } from '../api/object.ts';
import { pathSegment } from '../api/validation/formats.ts';
import { type AdmissionRequest, type AdmissionStep, refuse } from '../registry/admission.ts';
import { streamFor } from '../registry/random-stream.ts';
import type { RequestContext } from '../registry/resource.ts';
import { isMirrorPod } from '../rules/node-access.ts';
import { isWriteTo } from './targets.ts';

const VOLUME_PREFIX = 'kube-api-access-';
const MOUNT_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';

const tokenVolume = (name: string): Volume => ({
  name,
  projected: {
    sources: [
      { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
      { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
      {
        downwardAPI: {
          items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }],
        },
      },
    ],
    defaultMode: 0o644,
  },
});

function mountToken({ metadata, spec }: Pod, context: RequestContext): void {
  const existing = spec.volumes?.find(({ name }) => name.startsWith(VOLUME_PREFIX));
  const name =
    existing?.name ??
    generateName(VOLUME_PREFIX, streamFor(context, 'token volume', metadata.name ?? metadata.generateName));
  const lacking = [...(spec.initContainers ?? []), ...(spec.containers ?? [])].filter(
    ({ volumeMounts }) => !volumeMounts?.some(({ mountPath }) => mountPath === MOUNT_PATH),
  );
  for (const container of lacking) {
    container.volumeMounts = [...(container.volumeMounts ?? []), { name, readOnly: true, mountPath: MOUNT_PATH }];
  }
  if (lacking.length && !existing) spec.volumes = [...(spec.volumes ?? []), tokenVolume(name)];
}

async function accountOf(request: AdmissionRequest<Pod>, name: string): Promise<ServiceAccount> {
  const { namespace } = request.context;
  const malformed = pathSegment(name).join(' ');
  const account = malformed ? undefined : await request.registry.store.get('serviceaccounts', `${namespace}/${name}`);
  if (account) return account;
  const why = malformed
    ? `invalid resource name ${quote(name)}: [${malformed}]`
    : `serviceaccount ${quote(name)} not found`;
  throw refuse(request, `error looking up service account ${namespace}/${name}: ${why}`);
}

/** Each secret that containers read, with the start of the sentence that refuses it. */
function* containerSecrets(kind: string, containers: Container[] | null | undefined): Iterable<[string, string]> {
  for (const { name, env = [], envFrom = [] } of containers ?? []) {
    for (const { name: variable, valueFrom } of env) {
      if (valueFrom?.secretKeyRef) {
        yield [
          valueFrom.secretKeyRef.name ?? '',
          `${kind} ${name} with envVar ${variable} referencing secret.secretName`,
        ];
      }
    }
    for (const { secretRef } of envFrom) {
      if (secretRef) yield [secretRef.name ?? '', `${kind} ${name} with envFrom referencing secret.secretName`];
    }
  }
}

function* mountedSecrets({ volumes = [], initContainers, containers }: PodSpec): Iterable<[string, string]> {
  for (const { secret } of volumes) if (secret) yield [secret.secretName ?? '', 'volume with secret.secretName'];
  yield* containerSecrets('init container', initContainers);
  yield* containerSecrets('container', containers);
}

function mirrorProblem({ spec }: Pod): string | undefined {
  if (spec.serviceAccountName) return 'service accounts';
  const { volumes = [], imagePullSecrets = [] } = spec;
  const sources = volumes.flatMap(({ projected }) => projected?.sources ?? []);
  const volumeSecret = (volume: Volume): boolean =>
    Boolean(volume.azureFile?.secretName || volume.csi?.nodePublishSecretRef?.name) ||
    Object.values(volume).some((source) => source?.secretRef?.name);
  const usesSecrets =
    [...mountedSecrets(spec), ...containerSecrets('', spec.ephemeralContainers)].some(([name]) => name) ||
    imagePullSecrets.some(({ name }) => name) ||
    sources.some(({ secret }) => secret?.name) ||
    volumes.some(volumeSecret);
  if (usesSecrets) return 'secrets';
  return sources.some(({ serviceAccountToken }) => serviceAccountToken) ? 'token' : undefined;
}

function checkMirror(request: AdmissionRequest<Pod>, pod: Pod): void {
  const problem = mirrorProblem(pod);
  if (problem === 'token') throw refuse(request, 'a mirror pod may not use ServiceAccountToken volume projections');
  if (problem) throw refuse(request, `a mirror pod may not reference ${problem}`);
}

/** An account can ask that its pods use only the secrets that it lists. */
function checkSecrets(request: AdmissionRequest<Pod>, { spec }: Pod, account: ServiceAccount): void {
  const enforced = account.metadata.annotations?.['kubernetes.io/enforce-mountable-secrets'] ?? '';
  if (!['1', 't', 'T', 'true', 'True', 'TRUE'].includes(enforced)) return;
  const because = `is not allowed because service account ${account.metadata.name} does not reference that`;
  const used = request.subresource
    ? containerSecrets('ephemeral container', spec.ephemeralContainers)
    : mountedSecrets(spec);
  const secrets = new Set(account.secrets?.map(({ name = '' }) => name));
  for (const [secret, user] of used) {
    if (secrets.has(secret)) continue;
    throw refuse(request, `${user}="${secret}" ${because} secret`);
  }
  if (request.subresource) return;
  const pullSecrets = new Set(account.imagePullSecrets?.map(({ name = '' }) => name));
  for (const [index, { name = '' }] of (spec.imagePullSecrets ?? []).entries()) {
    if (pullSecrets.has(name)) continue;
    throw refuse(request, `imagePullSecrets[${index}].name="${name}" ${because} imagePullSecret`);
  }
}

/** Gives a pod its account, with that account's token and pull secrets. */
export const serviceAccount: AdmissionStep<Pod> = {
  name: 'ServiceAccount',
  handles: (target) =>
    target.operation === 'CREATE'
      ? isWriteTo(target, 'pods')
      : target.subresource === 'ephemeralcontainers' && target.resource.group === '',
  async mutate(request) {
    const pod = request.object;
    if (!pod || request.operation !== 'CREATE') return;
    if (isMirrorPod(pod)) return checkMirror(request, pod);
    const { spec } = pod;
    spec.serviceAccountName ||= 'default';
    spec.serviceAccount = spec.serviceAccountName;
    const account = await accountOf(request, spec.serviceAccountName);
    if (spec.automountServiceAccountToken ?? account.automountServiceAccountToken ?? true)
      mountToken(pod, request.context);
    spec.imagePullSecrets ??= account.imagePullSecrets?.map((reference) => ({ ...reference }));
    checkSecrets(request, pod, account);
  },
  async validate(request) {
    const pod = request.object;
    if (!pod) return;
    if (isMirrorPod(pod) && !request.subresource) return checkMirror(request, pod);
    const name = pod.spec.serviceAccountName;
    if (!name) {
      throw refuse(request, `no service account specified for pod ${request.context.namespace}/${pod.metadata.name}`);
    }
    checkSecrets(request, pod, await accountOf(request, name));
  },
};
