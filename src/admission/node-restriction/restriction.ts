import type { AdmissionRequest } from '../../registry/admission.ts';

/** Says why a node may not make a write, if it may not. */
export type Restriction = (request: AdmissionRequest, node: string) => string | undefined | Promise<string | undefined>;
