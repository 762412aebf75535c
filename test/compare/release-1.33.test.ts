import { comparisons } from '../harness/compare.ts';
import { compareOlderRelease } from './older-release.ts';

compareOlderRelease(comparisons(import.meta.filename, { kubernetesVersion: '1.33' }));
