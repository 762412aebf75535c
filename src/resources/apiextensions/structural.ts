// What makes a schema structural: every field has one type, stated outside of anyOf and the like.

import { INT_OR_STRING, itemsOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import { Check } from '../../api/validation/check.ts';
import { deepEqual, own } from '../../base/json.ts';
import { compilePattern } from '../custom/patterns.ts';

type Level = 'at the root' | 'for specified array items' | 'for specified object fields';

const SET_WHEN_EMPTY = ['required', 'x-kubernetes-list-map-keys', 'x-kubernetes-validations'];
const EMBEDDED = 'x-kubernetes-embedded-resource';
const PRESERVE = 'x-kubernetes-preserve-unknown-fields';

/** What may not be said inside anyOf and the like, and what it must be instead. */
const ONLY_OUTSIDE: [keyof Schema, string][] = [
  ['type', 'empty'],
  ['additionalProperties', 'undefined'],
  ['default', 'undefined'],
  ['title', 'empty'],
  ['description', 'empty'],
  ['nullable', 'false'],
  [PRESERVE, 'false'],
  [EMBEDDED, 'false'],
  ['x-kubernetes-int-or-string', 'false'],
  ['x-kubernetes-list-map-keys', 'empty'],
  ['x-kubernetes-list-type', 'undefined'],
  ['x-kubernetes-map-type', 'undefined'],
  ['x-kubernetes-validations', 'empty'],
];

/** The schemas in anyOf, allOf, oneOf and not. */
export function alternativesOf(schema: Schema, at: Check): [Schema, Check][] {
  const { not, allOf, oneOf, anyOf } = schema;
  if (!(not || allOf || oneOf || anyOf)) return [];
  const listed = Object.entries({ allOf, oneOf, anyOf }).flatMap(([keyword, list = []]) =>
    list.map((each, index): [Schema, Check] => [each, at.field(keyword).item(index)]),
  );
  return not ? [[not, at.field('not')], ...listed] : listed;
}

function validateConstraints(schema: Schema, at: Check): void {
  for (const [alternative, inside] of alternativesOf(schema, at)) validateNested(alternative, inside);
  const problem = schema.pattern && compilePattern(schema.pattern);
  if (problem && typeof problem === 'string')
    at.field('pattern').invalid(schema.pattern, `must be a valid regular expression, but isn't: ${problem}`);
}

function validateNested(schema: Schema, at: Check): void {
  validateConstraints(schema, at);
  const items = itemsOf(schema);
  if (items) validateNested(items, at.field('items'));
  for (const [name, member] of Object.entries(schema.properties ?? {}))
    validateNested(member, at.field('properties').item(name));
  for (const [keyword, instead] of ONLY_OUTSIDE) {
    if (instead === 'undefined' ? schema[keyword] !== undefined : schema[keyword])
      at.field(keyword).forbidden(`must be ${instead} to be structural`);
  }
  if (own(schema.properties, 'metadata'))
    at.field('properties').item('metadata').forbidden('must not be specified in a nested context');
}

const hasEmptyList = (schema: Schema | undefined): boolean => SET_WHEN_EMPTY.some((field) => sentEmpty(schema, field));

/** The one use of types inside anyOf that is allowed. */
function withoutIntOrString(schema: Schema): Schema {
  const meaning = ({ externalDocs: _docs, example: _example, ...rest }: Schema): Schema => rest;
  const strip = (node: Schema): Schema =>
    deepEqual(node.anyOf?.map(meaning), INT_OR_STRING) && !node.anyOf?.some(hasEmptyList)
      ? { ...node, anyOf: undefined }
      : node;
  return schema.anyOf || schema.allOf
    ? { ...strip(schema), allOf: schema.allOf?.map((each, index) => (index ? each : strip(each))) }
    : schema;
}

function validateType(schema: Schema, level: Level, at: Check): void {
  const { type = '' } = schema;
  if (schema[EMBEDDED] && type !== 'object') {
    const rule = `must be object if ${EMBEDDED} is true`;
    if (type) at.field('type').invalid(type, rule);
    else at.field('type').required(rule);
  } else if (!type && !schema['x-kubernetes-int-or-string'] && !schema[PRESERVE]) {
    at.field('type').required(`must not be empty ${level}`);
  }
  if (level === 'at the root' && type && type !== 'object')
    at.field('type').invalid(type, 'must be object at the root');
  for (const keyword of [PRESERVE, EMBEDDED] as const) {
    if (schema['x-kubernetes-int-or-string'] && schema[keyword])
      at.field(keyword).invalid(true, 'must be false if x-kubernetes-int-or-string is true');
  }
}

function validateResource(schema: Schema, level: Level, at: Check): void {
  for (const [name, expected] of Object.entries({ kind: 'string', apiVersion: 'string', metadata: 'object' })) {
    const member = own(schema.properties, name);
    if (member && member.type !== expected)
      at.field('properties')
        .item(name)
        .field('type')
        .invalid(member.type ?? '', `must be ${expected}`);
  }
  const metadata = own(schema.properties, 'metadata');
  const {
    type: _type,
    default: _default,
    example: _example,
    externalDocs: _docs,
    properties = {},
    ...rest
  } = metadata ?? {};
  const saysMore =
    Object.keys(rest).length ||
    hasEmptyList(metadata) ||
    Object.keys(properties).some((name) => name !== 'name' && name !== 'generateName');
  if (level === 'at the root' && saysMore) {
    at.field('properties')
      .item('metadata')
      .forbidden('must not specify anything other than name and generateName, but metadata is implicitly specified');
  }
  if (schema.additionalProperties !== undefined) {
    if (level === 'at the root') at.field('additionalProperties').forbidden('must not be used at the root');
    if (schema[EMBEDDED]) at.field('additionalProperties').forbidden(`must not be used if ${EMBEDDED} is set`);
  }
  if (schema[EMBEDDED] && !schema[PRESERVE] && !schema.properties)
    at.field('properties').required(`must not be empty if ${EMBEDDED} is true without ${PRESERVE}`);
}

function validateNode(schema: Schema, level: Level, at: Check): void {
  const items = itemsOf(schema);
  const values = valuesOf(schema);
  if (schema.type === 'array' && !items) at.field('items').required('must be specified');
  if (items) validateNode(items, 'for specified array items', at.field('items'));
  for (const name in schema.properties)
    validateNode(schema.properties[name] as Schema, 'for specified object fields', at.field('properties').item(name));
  if (values) validateNode(values, 'for specified object fields', at.field('additionalProperties'));
  validateConstraints(withoutIntOrString(schema), at);
  validateType(schema, level, at);
  if (level === 'at the root' || schema[EMBEDDED]) validateResource(schema, level, at);
}

/** Whatever an alternative constrains must also be declared outside it. */
function validateDeclared(nested: Schema, nestedAt: Check, declared: Schema | undefined, at: Check): void {
  if (!declared) {
    at.required(`because it is defined in ${nestedAt.path}`);
    return;
  }
  for (const [alternative, inside] of alternativesOf(nested, nestedAt))
    validateDeclared(alternative, inside, declared, at);
  const items = itemsOf(nested);
  if (items) validateDeclared(items, nestedAt.field('items'), itemsOf(declared), at.field('items'));
  for (const [name, member] of Object.entries(nested.properties ?? {})) {
    validateDeclared(
      member,
      nestedAt.field('properties').item(name),
      own(declared.properties, name),
      at.field('properties').item(name),
    );
  }
}

export function validateStructural(root: Schema, top: Check): void {
  const at = new Check(undefined, top.path);
  validateNode(root, 'at the root', at);
  for (const [alternative, inside] of alternativesOf(root, at)) validateDeclared(alternative, inside, root, at);
  const text = ({ field, message }: (typeof at.causes)[number]): string => `${field}: ${message}`;
  for (const cause of at.causes.sort((a, b) => (text(a) < text(b) ? -1 : 1))) top.causes.push(cause);
}
