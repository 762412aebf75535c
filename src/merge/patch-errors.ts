import { badRequest, StatusError } from '../api/status.ts';
import { jsonType } from './go-value.ts';

/** A patch that is well formed but does not fit the object. Upstream never says why. */
export const rejectedPatch = (): StatusError =>
  new StatusError(422, 'Invalid', 'the server rejected our request due to an error in our request', {});

export const undecodablePatch = (value: unknown, target: string): StatusError =>
  badRequest(`error decoding patch: json: cannot unmarshal ${jsonType(value)} into Go ${target}`);
