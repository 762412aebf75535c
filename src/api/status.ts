import type { Status, StatusCause, StatusDetails } from './generated/meta-v1.ts';
import { aggregate, quote } from './go-format.ts';
import { type GroupResource, qualify } from './object.ts';

/** Every refusal of the API. `status` is the object that a client would receive. */
export class StatusError extends Error {
  override readonly name = 'StatusError';
  /** What an HTTP client would get as the body. */
  readonly status: Status;

  constructor(code: number, reason: string, message: string, details?: StatusDetails) {
    super(message);
    this.status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code };
  }

  /** The HTTP status code. */
  get code(): number {
    return this.status.code ?? 500;
  }

  /** Such as `NotFound` or `Conflict`. */
  get reason(): string {
    return this.status.reason ?? '';
  }
}

export const hasReason = (error: unknown, ...reasons: string[]): error is StatusError =>
  error instanceof StatusError && reasons.includes(error.reason);

const about = ({ group, plural }: GroupResource, name: string): StatusDetails => ({ name, group, kind: plural });
const label = ({ group, plural }: GroupResource): string => qualify(plural, group);

export const badRequest = (message: string): StatusError => new StatusError(400, 'BadRequest', message);

export const unauthorized = (): StatusError => new StatusError(401, 'Unauthorized', 'Unauthorized');

export function forbidden(resource: GroupResource, name: string, why: string, causes?: StatusCause[]): StatusError {
  const subject = `${label(resource)}${name ? ` ${quote(name)}` : ''}`;
  const message = subject ? `${subject} is forbidden: ${why}` : `forbidden: ${why}`;
  return new StatusError(403, 'Forbidden', message, { ...about(resource, name), causes });
}

export const notFound = (resource: GroupResource, name: string): StatusError =>
  new StatusError(404, 'NotFound', `${label(resource)} ${quote(name)} not found`, about(resource, name));

export const noSuchPath = (): StatusError =>
  new StatusError(404, 'NotFound', 'the server could not find the requested resource', {});

export function methodNotSupported(resource: GroupResource, verb: string): StatusError {
  const message = `${verb} is not supported on resources of kind ${quote(label(resource))}`;
  return new StatusError(405, 'MethodNotAllowed', message, about(resource, ''));
}

export const alreadyExists = (resource: GroupResource, name: string): StatusError =>
  new StatusError(409, 'AlreadyExists', `${label(resource)} ${quote(name)} already exists`, about(resource, name));

export function conflict(resource: GroupResource, name: string, why: string): StatusError {
  const message = `Operation cannot be fulfilled on ${label(resource)} ${quote(name)}: ${why}`;
  return new StatusError(409, 'Conflict', message, about(resource, name));
}

export const expired = (message: string): StatusError => new StatusError(410, 'Expired', message);

export const tooLarge = (message: string): StatusError =>
  new StatusError(413, 'RequestEntityTooLarge', `Request entity too large: ${message}`);

export function invalid(subject: { group: string; kind: string }, name: string, causes: StatusCause[]): StatusError {
  const { group, kind } = subject;
  const summary = causes.length ? `: ${aggregate(causes.map((cause) => `${cause.field}: ${cause.message}`))}` : '';
  const message = `${qualify(kind, group)} ${quote(name)} is invalid${summary}`;
  return new StatusError(422, 'Invalid', message, { name, group, kind, causes });
}

export const internalError = (message: string): StatusError =>
  new StatusError(500, 'InternalError', `Internal error occurred: ${message}`, { causes: [{ message }] });

/** What upstream answers for an error that it did not classify. */
export const unclassified = (message: string): StatusError => new StatusError(500, '', message);

export const timeout = (message: string, details: StatusDetails = {}): StatusError =>
  new StatusError(504, 'Timeout', `Timeout: ${message}`, details);

export const success = (details?: StatusDetails, code?: number): Status => ({
  kind: 'Status',
  apiVersion: 'v1',
  metadata: {},
  status: 'Success',
  details,
  code,
});
