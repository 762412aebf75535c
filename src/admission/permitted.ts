import type { AdmissionRequest } from '../registry/admission.ts';
import { type Action, actionOf, type Decision } from '../registry/authorizer.ts';

/** Whether the user who is making a write may also do something else. */
export const permitted = ({ context }: AdmissionRequest, action: Partial<Action>): Decision =>
  context.mayAlso(actionOf({ version: '*', ...action }));
