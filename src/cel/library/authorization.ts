import { type FieldTerm, parseFieldQuery } from '../../api/field-query.ts';
import type { User } from '../../api/object.ts';
import { StatusError } from '../../api/status.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { type Overload, overload, type Pricing, traversal } from '../overload.ts';
import { fail, Opaque, sizeOf } from '../values.ts';

type Part = 'verb' | 'path' | 'group' | 'version' | 'plural' | 'subresource' | 'namespace' | 'name';

/** What an expression asks about: a resource or, when `plural` is empty, a path. */
export type Question = Record<Part, string> & { fields?: readonly FieldTerm[] };

export type Authorize = (user: User, question: Question) => { allowed: boolean; reason?: string };

/** A question that is being put together. */
type Draft = Opaque<{ authorize: Authorize; user: User; parts: Partial<Question> }>;
type Decision = Opaque<ReturnType<Authorize>>;

const PACKAGE = 'kubernetes.authorization';
export const AUTHORIZER = `${PACKAGE}.Authorizer`;
export const RESOURCE_CHECK = `${PACKAGE}.ResourceCheck`;
const GROUP_CHECK = `${PACKAGE}.GroupCheck`;
const PATH_CHECK = `${PACKAGE}.PathCheck`;
const DECISION = `${PACKAGE}.Decision`;

/** High enough that an expression can afford two checks and no more. */
const CHECK_COST = 350_000;

/** The method that fills in one part of the question. `blank` is its complaint if the part may not be empty. */
function step(from: string, method: string, to: string, part: Part, blank?: string): Overload {
  return overload(`${from}:${method}(string) ${to}`, ({ value }: Draft, text: string) => {
    if (blank && !text.trim()) fail(blank);
    return new Opaque(to, { ...value, parts: { ...value.parts, [part]: text } });
  });
}

function check({ value: { authorize, user, parts } }: Draft, verb: string): Decision {
  if (parts.path && !verb.trim()) fail('must specify a verb');
  const blank = {
    path: '',
    group: '',
    version: parts.path ? '' : '*',
    plural: '',
    subresource: '',
    namespace: '',
    name: '',
  };
  return new Opaque(DECISION, authorize(user, { ...blank, ...parts, verb }));
}

function serviceAccount({ value }: Draft, namespace: string, name: string): Draft {
  if (dnsSubdomain(name).length) fail('Invalid service account name');
  if (dnsLabel(namespace).length) fail('Invalid service account namespace');
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  return new Opaque(AUTHORIZER, { ...value, user: { name: `system:serviceaccount:${namespace}:${name}`, groups } });
}

/** A selector that does not parse is left out, which only widens the question. */
function termsOf(selector: string): FieldTerm[] {
  try {
    return parseFieldQuery(selector);
  } catch (error) {
    if (error instanceof StatusError) return [];
    throw error;
  }
}

const withFieldSelector = ({ value }: Draft, selector: string): Draft =>
  new Opaque(RESOURCE_CHECK, { ...value, parts: { ...value.parts, fields: termsOf(selector) } });

const selectorCost = (length: number): number => 10 + traversal(length) + Math.ceil(length / 2) * 50;
const selecting: Pricing = {
  estimate: (_, text) => selectorCost(text.max),
  cost: ([, text]) => selectorCost(sizeOf(text)),
};

export const authorization = (): Overload[] => [
  step(AUTHORIZER, 'path', PATH_CHECK, 'path', 'path must not be empty'),
  step(AUTHORIZER, 'group', GROUP_CHECK, 'group'),
  step(GROUP_CHECK, 'resource', RESOURCE_CHECK, 'plural', 'resource must not be empty'),
  ...(['subresource', 'namespace', 'name'] as const).map((part) => step(RESOURCE_CHECK, part, RESOURCE_CHECK, part)),
  overload(`${RESOURCE_CHECK}:fieldSelector(string) ${RESOURCE_CHECK}`, withFieldSelector, selecting),
  // Neither RBAC nor the Node authorizer looks at labels.
  overload(`${RESOURCE_CHECK}:labelSelector(string) ${RESOURCE_CHECK}`, (draft: Draft) => draft, selecting),
  overload(`${AUTHORIZER}:serviceAccount(string, string) ${AUTHORIZER}`, serviceAccount),
  ...[PATH_CHECK, RESOURCE_CHECK].map((type) =>
    overload(`${type}:check(string) ${DECISION}`, check, { estimate: () => CHECK_COST, cost: () => CHECK_COST }),
  ),
  overload(`${DECISION}:allowed() bool`, ({ value }: Decision) => value.allowed),
  overload(`${DECISION}:reason() string`, ({ value }: Decision) => value.reason ?? ''),
  // The authorizers here work from memory and cannot fail.
  overload(`${DECISION}:errored() bool`, () => false),
  overload(`${DECISION}:error() string`, () => ''),
];
