import { comparisons } from '../harness/compare.ts';
import { compareMutatingPolicies } from './mutating-policies.ts';
import { comparePrerelease, PRERELEASE } from './prerelease.ts';

const compare = comparisons(import.meta.filename, { ...PRERELEASE, kubernetesVersion: '1.33' });

comparePrerelease(compare);
compareMutatingPolicies(
  (name, scenario) => /parameters|other writes/.test(name) && compare(name, scenario),
  'v1alpha1',
);
