import { comparisons } from '../harness/compare.ts';
import { compareBetaKinds } from './beta-kinds.ts';
import { compareMutatingPolicies } from './mutating-policies.ts';
import { comparePrerelease, PRERELEASE } from './prerelease.ts';

const compare = comparisons(import.meta.filename, { ...PRERELEASE, kubernetesVersion: '1.34' });

comparePrerelease(compare);
compareBetaKinds(compare);
compareMutatingPolicies(compare, 'v1beta1');
