// The beta and alpha APIs, which are played where they are served.
import { AUTHORITIES } from '../../compare/trust-anchors.ts';
import { samples as admission } from './admission.ts';
import { samples as networking } from './networking.ts';
import { samples as devices } from './resource.ts';
import { samples as reviews } from './reviews.ts';
import { samples as storage } from './storage.ts';

const inVersion = (version) => (sample) => ({ ...sample, apiVersion: sample.apiVersion.replace(/v[^/]+$/, version) });

/** With `exactly` inline, and each device's fields under `basic`. */
const flattened = (sample) =>
  JSON.parse(JSON.stringify(sample), (key, value) => {
    if (value?.exactly) return { name: value.name, ...value.exactly };
    if (key !== 'devices' || sample.kind !== 'ResourceSlice') return value;
    return value.map(({ name, ...basic }) => ({ name, basic }));
  });

const WITH_BETA =
  /^(IPAddress|ServiceCIDR|VolumeAttributesClass|ValidatingAdmissionPolicy(Binding)?|SelfSubjectReview)$/;

const mutating = (kind, spec) => ({
  apiVersion: 'admissionregistration.k8s.io/v1beta1',
  kind,
  metadata: { name: 'mutating' },
  spec,
});
const matching = {
  resourceRules: [{ apiGroups: ['a.io'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['as'] }],
};
const policies = [
  mutating('MutatingAdmissionPolicy', {
    paramKind: { apiVersion: 'a.io/v1', kind: 'A' },
    matchConstraints: matching,
    matchConditions: [{ name: 'c', expression: 'true' }],
    variables: [{ name: 'v', expression: '1' }],
    reinvocationPolicy: 'Never',
    mutations: [
      { patchType: 'ApplyConfiguration', applyConfiguration: { expression: 'Object{}' } },
      { patchType: 'JSONPatch', jsonPatch: { expression: '[JSONPatch{}]' } },
    ],
  }),
  mutating('MutatingAdmissionPolicyBinding', {
    policyName: 'none',
    paramRef: { name: 'a', namespace: 'b', parameterNotFoundAction: 'Allow' },
    matchResources: matching,
  }),
];

export const samples = [
  ...policies,
  ...policies.map(inVersion('v1alpha1')),
  {
    apiVersion: 'coordination.k8s.io/v1beta1',
    kind: 'LeaseCandidate',
    metadata: { name: 'candidate' },
    spec: { leaseName: 'l', binaryVersion: '1.2.0', emulationVersion: '1.1.0', strategy: 'OldestEmulationVersion' },
  },
  ...[['bundle'], ['a.io:b:c', 'a.io/b']].map(([name, signerName]) => ({
    apiVersion: 'certificates.k8s.io/v1beta1',
    kind: 'ClusterTrustBundle',
    metadata: { name },
    spec: { signerName, trustBundle: AUTHORITIES[0] },
  })),
  ...devices.map(inVersion('v1beta2')),
  ...devices.map(flattened).map(inVersion('v1beta1')),
  ...[...admission, ...networking, ...reviews, ...storage]
    .filter(({ kind }) => WITH_BETA.test(kind))
    .map(inVersion('v1beta1')),
];
