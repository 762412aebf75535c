// A joining node's certificate. The token is sent only to a server that the pinned authority vouches for.
import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigMap } from '../api/generated/core-v1.ts';
import { writeAtomically } from '../base/atomic-file.ts';
import { messageOf } from '../base/log.ts';
import type { Access } from '../client/http/access.ts';
import { remoteApi } from '../client/http/index.ts';
import { createSigningRequest, pinOf } from '../pki/certificates.ts';

const SIGNED_WITHIN_MS = 60_000;

export interface JoinConfiguration {
  server: string;
  token?: string;
  caHash?: string;
}

type Credentials = Required<Pick<Access, 'ca' | 'cert' | 'key'>>;

async function pinnedAuthority({ server, caHash }: JoinConfiguration, signal: AbortSignal): Promise<string> {
  const info = await remoteApi({ server, insecure: true }, signal).read(
    '/api/v1/namespaces/kube-public/configmaps/cluster-info',
  );
  const encoded =
    /certificate-authority-data"?: *"?([\w+/=]+)/.exec((info as ConfigMap).data?.kubeconfig ?? '')?.[1] ?? '';
  const offered = atob(encoded).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n?/g) ?? [];
  const ca = offered.find((each) => pinOf(each) === caHash?.toLowerCase());
  if (!ca) throw new Error(`its certificate authority is not ${caHash}`);
  return ca;
}

async function requestCertificate(
  access: Access,
  name: string,
  signal: AbortSignal,
): Promise<Pick<Credentials, 'cert' | 'key'>> {
  const requests = remoteApi(access, signal)
    .clientFor('kubelet')
    .resource('certificates.k8s.io/v1', 'CertificateSigningRequest');
  const { request, key } = createSigningRequest({ commonName: `system:node:${name}`, organizations: ['system:nodes'] });
  const spec = {
    signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
    request: btoa(request),
    usages: ['digital signature', 'client auth'],
  };
  const { metadata } = await requests.create({ metadata: { generateName: 'csr-' }, spec });
  for (const deadline = Date.now() + SIGNED_WITHIN_MS; Date.now() < deadline; await sleep(50, undefined, { signal })) {
    const { certificate, conditions } = (await requests.get(metadata)).status;
    if (certificate) return { cert: atob(certificate), key };
    const refusal = conditions?.find(({ type }) => type !== 'Approved');
    if (refusal) throw new Error(`its request ${metadata.name} is ${refusal.type}: ${refusal.message}`);
  }
  throw new Error(`its request ${metadata.name} was not approved and signed within a minute`);
}

/** Those in `file` serve until half of their life is over, and are then used to ask for the next. */
export async function credentialsFor(
  name: string,
  joinConfiguration: JoinConfiguration,
  file: string,
  signal: AbortSignal,
): Promise<Access & Credentials> {
  const { server, token, caHash } = joinConfiguration;
  const asking = new AbortController();
  signal.addEventListener('abort', () => asking.abort());
  try {
    const saved: Credentials | undefined = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : undefined;
    const { validFrom = '', validTo = '' } = saved ? new X509Certificate(saved.cert) : {};
    const isUsable = saved && Date.now() < Date.parse(validTo) && (!caHash || pinOf(saved.ca) === caHash.toLowerCase());
    if (isUsable && Date.now() < (Date.parse(validFrom) + Date.parse(validTo)) / 2) return { server, ...saved };
    if (!isUsable && !(token && caHash))
      throw new Error('a new node needs --token and --ca-hash, which `coracle node invite` prints');
    const access = isUsable
      ? { server, ...saved }
      : { server, token, ca: await pinnedAuthority(joinConfiguration, asking.signal) };
    const credentials = { ca: access.ca, ...(await requestCertificate(access, name, asking.signal)) };
    await writeAtomically(file, JSON.stringify(credentials), { durable: true });
    return { server, ...credentials };
  } catch (cause) {
    throw new Error(`cannot join ${server}: ${messageOf(cause)}`, { cause });
  } finally {
    asking.abort();
  }
}
