import { comparisons } from '../harness/compare.ts';
import { compareGates, switchedGates } from './gates.ts';

const featureGates = { ...(await switchedGates('1.34', () => true)), CoordinatedLeaderElection: true };
const runtimeConfig = { 'coordination.k8s.io/v1beta1': true };

compareGates(comparisons(import.meta.filename, { featureGates, runtimeConfig }), true);
