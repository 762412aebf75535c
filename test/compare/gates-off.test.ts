import { comparisons } from '../harness/compare.ts';
import { compareGates, switchedGates } from './gates.ts';

const featureGates = await switchedGates('1.34', () => false);

compareGates(comparisons(import.meta.filename, { featureGates }), true);
