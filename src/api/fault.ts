import { isObject, own } from '../base/json.ts';
import { badRequest } from './status.ts';
import { parseDuration } from './time.ts';

/** Milliseconds, or a duration as Kubernetes spells them, such as `90s` or `1h30m`. */
export type Duration = number | string;

interface Timed {
  /** How long to wait before it begins. */
  after?: Duration;
}

interface Lasting extends Timed {
  /** How long it lasts. The default is a minute. */
  for?: Duration;
}

/** Which HTTP requests a fault is for. What is left out matches any. */
export interface RequestChoice {
  /** The name of the user who makes them. */
  user?: string;
  /** As RBAC has them: `get`, `list`, `watch`, `create`, `update`, `patch`, `delete`. */
  verb?: string;
  /** Such as `pods`, `pods/status` or `deployments.apps`. */
  resource?: string;
  /** The namespace in their path. */
  namespace?: string;
  /** The share of the matching requests that it hits, from 0 to 1. */
  probability?: number;
  /** The same seed hits the same requests of a sequence. The default is 1. */
  seed?: number;
  /** It ends after this many hits. */
  times?: number;
}

/** A failure to stage. */
export type FaultSpec =
  | ({ type: 'stall' | 'outage' } & Lasting)
  | ({ type: 'latency' | 'lag-watches'; delay: Duration } & Lasting & RequestChoice)
  | ({ type: 'error'; code: 409 | 429 | 500 } & Lasting & RequestChoice)
  | ({ type: 'lost-reply' } & Lasting & RequestChoice)
  | ({ type: 'drop-watches' | 'expire-watches' } & Timed & RequestChoice)
  | ({ type: 'lose-node'; node: string } & Lasting)
  | ({ type: 'kill-container'; pod: string; namespace?: string; container?: string } & Timed);

/** A fault that has been staged. */
export type Fault = FaultSpec & {
  /** By which to remove it. */
  id: string;
  /** `waiting` is for its `after` to pass. */
  state: 'waiting' | 'active' | 'ended';
  /** How many requests or watches it has hit. */
  hits: number;
};

const MAX_MS = 86_400_000;
const CHOICE = ['user', 'verb', 'resource', 'namespace', 'probability', 'seed', 'times'];
const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];

/** The fields of each type, besides `after`. Those with a `!` are required. */
export const FAULT_FIELDS: Record<FaultSpec['type'], string[]> = {
  stall: ['for'],
  outage: ['for'],
  latency: ['delay!', 'for', ...CHOICE],
  error: ['code!', 'for', ...CHOICE],
  'lost-reply': ['for', ...CHOICE],
  'lag-watches': ['delay!', 'for', ...CHOICE],
  'drop-watches': CHOICE,
  'expire-watches': CHOICE,
  'lose-node': ['node!', 'for'],
  'kill-container': ['pod!', 'namespace', 'container'],
};

export const millisecondsOf = (duration: unknown): number =>
  typeof duration === 'number' ? duration : (parseDuration(String(duration)) ?? Number.NaN);

const DURATION = [
  (value: unknown) => millisecondsOf(value) >= 0 && millisecondsOf(value) <= MAX_MS,
  'a duration of up to 24h, such as 15s',
] as const;
const TEXT = [(value: unknown) => typeof value === 'string' && value !== '', 'text'] as const;
const RULES: Record<string, readonly [accepts: (value: unknown) => boolean, expected: string]> = {
  after: DURATION,
  for: DURATION,
  delay: DURATION,
  code: [(value) => [409, 429, 500].includes(value as number), '409, 429 or 500'],
  verb: [(value) => VERBS.includes(value as string), `one of ${VERBS.join(', ')}`],
  probability: [(value) => typeof value === 'number' && value >= 0 && value <= 1, 'from 0 to 1'],
  seed: [Number.isSafeInteger, 'a whole number'],
  times: [(value) => Number.isSafeInteger(value) && Number(value) > 0, 'a whole number above 0'],
};

/** Throws BadRequest. */
export function readFault(value: unknown): FaultSpec {
  const { type, ...given } = isObject(value) ? value : { type: undefined };
  const fields = own(FAULT_FIELDS, String(type));
  if (!fields) throw badRequest(`a fault's type must be one of ${Object.keys(FAULT_FIELDS).join(', ')}`);
  const names = ['after', ...fields].map((field) => field.replace('!', ''));
  for (const [name, each] of Object.entries(given).filter(([, field]) => field !== undefined)) {
    if (!names.includes(name)) throw badRequest(`a ${type} fault has no ${name}; it has ${names.join(', ')}`);
    const [accepts, expected] = RULES[name] ?? TEXT;
    if (!accepts(each)) throw badRequest(`a fault's ${name} must be ${expected}`);
  }
  const missing = names.find((name) => fields.includes(`${name}!`) && own(given, name) === undefined);
  if (missing) throw badRequest(`a ${type} fault needs a ${missing}`);
  return { type, ...given } as FaultSpec;
}
