import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll } from 'vitest';
import { createAuthority } from '../../src/pki/certificates.ts';
import { comparisons } from '../harness/compare.ts';
import { describeIf, hasOpenSsl } from '../harness/systems.ts';
import { condition } from '../harness/workloads.ts';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-test-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));
const authority = createAuthority();
for (const part of ['cert', 'key']) fs.writeFileSync(path.join(folder, part), authority[part]);

const OPTIONAL = ['bootstrap-signer-controller', 'token-cleaner-controller'];
const compare = comparisons(import.meta.filename, {
  controllers: true,
  optional: OPTIONAL,
  managerFlags: [`--cluster-signing-cert-file=${folder}/cert`, `--cluster-signing-key-file=${folder}/key`],
});
const REQUESTS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const NODE = '/O=system:nodes/CN=system:node:a';

function request(subject, names) {
  const flags = [
    '-new',
    '-newkey',
    'ec',
    '-pkeyopt',
    'ec_paramgen_curve:P-256',
    '-nodes',
    '-keyout',
    `${folder}/spare`,
  ];
  const extension = names ? ['-addext', `subjectAltName=${names}`] : [];
  return execFileSync('openssl', ['req', ...flags, '-subj', subject, ...extension], { stdio: 'pipe' }).toString(
    'base64',
  );
}

function describe(base64) {
  const { subject, subjectAltName, keyUsage, ca, validFrom, validTo } = new X509Certificate(
    Buffer.from(base64, 'base64'),
  );
  const flags = execFileSync('openssl', ['x509', '-noout', '-ext', 'keyUsage'], {
    input: Buffer.from(base64, 'base64'),
    stdio: 'pipe',
  });
  return {
    subject,
    subjectAltName,
    keyUsage,
    ca,
    flags: String(flags),
    ms: Date.parse(validTo) - Date.parse(validFrom),
  };
}

describeIf(hasOpenSsl(), 'it needs OpenSSL')('with openssl', () => {
  compare('requests are approved, and signed or refused by their signer', async (api) => {
    const client = ['digital signature', 'client auth'];
    const server = ['digital signature', 'key encipherment', 'server auth'];
    const cases = {
      user: ['kube-apiserver-client', request('/O=a/CN=someone', 'email:a@example.com'), ['client auth'], 600],
      'user-serving': ['kube-apiserver-client', request('/CN=someone'), [...client, 'server auth']],
      'user-unusable': ['kube-apiserver-client', request('/CN=someone'), ['digital signature']],
      kubelet: ['kube-apiserver-client-kubelet', request(NODE), client],
      'kubelet-named': ['kube-apiserver-client-kubelet', request(NODE, 'DNS:a'), client],
      'kubelet-stranger': ['kube-apiserver-client-kubelet', request('/O=system:nodes/CN=a'), client],
      'kubelet-serving': ['kube-apiserver-client-kubelet', request(NODE), server],
      serving: ['kubelet-serving', request(NODE, 'DNS:a,IP:127.0.0.1,IP:::1'), server, 86_400],
      'serving-nameless': ['kubelet-serving', request(NODE), server],
      'serving-groupless': ['kubelet-serving', request('/CN=system:node:a', 'DNS:a'), server],
    };
    for (const [name, [signer, pem, usages, expirationSeconds]] of Object.entries(cases)) {
      const spec = { signerName: `kubernetes.io/${signer}`, request: pem, usages, expirationSeconds };
      await api.quiet.post(REQUESTS, { metadata: { name }, spec });
      const approval = { status: { conditions: [{ type: 'Approved', status: 'True' }] } };
      if (name !== 'kubelet') await api.quiet.patch(`${REQUESTS}/${name}/approval`, 'merge', approval);
      const { status } = await api.until(
        `${REQUESTS}/${name}`,
        (csr) => csr.status.certificate || condition(csr, 'Failed'),
      );
      api.note(name, [status.conditions, status.certificate && describe(status.certificate)]);
    }
  });
});

compare('bootstrap tokens sign cluster-info until they expire', async (api) => {
  const secrets = '/api/v1/namespaces/kube-system/secrets';
  const info = '/api/v1/namespaces/kube-public/configmaps';
  await api.quiet.post(info, {
    metadata: { name: 'cluster-info' },
    data: { kubeconfig: 'a: b\n', 'jws-kubeconfig-zzzzzz': 'stale' },
  });
  const stringData = { 'token-id': 'abcdef', 'token-secret': '0123456789abcdef', 'usage-bootstrap-signing': 'true' };
  await api.quiet.post(secrets, {
    metadata: { name: 'bootstrap-token-abcdef' },
    type: 'bootstrap.kubernetes.io/token',
    stringData,
  });
  api.note('signed', (await api.until(`${info}/cluster-info`, ({ data }) => data['jws-kubeconfig-abcdef'])).data);
  await api.quiet.patch(`${secrets}/bootstrap-token-abcdef`, 'merge', {
    stringData: { expiration: '2020-01-01T00:00:00Z' },
  });
  await api.until(`${secrets}/bootstrap-token-abcdef`, (_, status) => status === 404);
  api.note('unsigned', (await api.until(`${info}/cluster-info`, ({ data }) => !data['jws-kubeconfig-abcdef'])).data);
});

compare('an admission policy is marked as seen', async (api) => {
  const policies = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';
  const resourceRules = [
    { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['deployments'] },
  ];
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression: 'object.spec.replicas < 5' }] };
  await api.quiet.post(policies, { metadata: { name: 'small' }, spec });
  api.note('status', (await api.until(`${policies}/small`, ({ status }) => status.observedGeneration)).status);
});
