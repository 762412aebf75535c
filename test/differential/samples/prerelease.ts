// The beta and alpha APIs, which are played where they are served.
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

export const samples = [
  ...devices.map(inVersion('v1beta2')),
  ...devices.map(flattened).map(inVersion('v1beta1')),
  ...[...admission, ...networking, ...reviews, ...storage]
    .filter(({ kind }) => WITH_BETA.test(kind))
    .map(inVersion('v1beta1')),
];
