import { comparisons } from '../harness/compare.ts';
import { compareGates, switchedGates } from './gates.ts';

const featureGates = await switchedGates('1.32', (byDefault) => !byDefault);
const runtimeConfig = { 'resource.k8s.io/v1beta1': true };

compareGates(comparisons(import.meta.filename, { kubernetesVersion: '1.32', featureGates, runtimeConfig }), false);
