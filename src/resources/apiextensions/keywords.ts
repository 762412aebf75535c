// The OpenAPI keywords and extensions that a CRD may use, and how they may be combined.

import { itemsOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { own } from '../../base/json.ts';
import { alternativesOf } from './structural.ts';

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];
export const UNSUPPORTED = [
  'id',
  'additionalItems',
  'patternProperties',
  'definitions',
  'dependencies',
  '$ref',
] as const;
const LIST_TYPE = 'x-kubernetes-list-type';
const MAP_TYPE = 'x-kubernetes-map-type';
const KEYS = 'x-kubernetes-list-map-keys';

interface Scope {
  isRoot?: boolean;
  /** Inside the apiVersion, kind or metadata of a resource. */
  inMetadata?: boolean;
  /** Why there may be no default here. */
  noDefaults?: string;
}

function mustBe(value: string | undefined, expected: string, at: Check, rule: string): boolean {
  if (value === undefined) at.required(rule);
  else if (value !== expected) at.invalid(value, rule);
  return value === expected;
}

function validateMapList(schema: Schema, at: Check): void {
  const keys = schema[KEYS];
  const items = itemsOf(schema);
  if (!keys) at.field(KEYS).required(`must not be empty if ${LIST_TYPE} is map`);
  if (!schema.items) at.field('items').required(`must have a schema if ${LIST_TYPE} is map`);
  else if (!items) at.field('items').invalid(schema.items, `must only have a single schema if ${LIST_TYPE} is map`);
  else if (items.type !== 'object')
    at.field('items.type').invalid(items.type ?? '', `must be object if parent array's ${LIST_TYPE} is map`);
  if (items?.type !== 'object') return;
  const seen = new Set<string>();
  for (const key of keys ?? []) {
    const { type } = own(items.properties, key) ?? { type: 'missing' };
    if (type === 'missing') at.field(KEYS).invalid(keys, 'entries must all be names of item properties');
    if (type === 'array' || type === 'object') {
      at.field('items.properties')
        .item(key)
        .field('type')
        .invalid('object', `must be a scalar type if parent array's ${LIST_TYPE} is map`);
    }
    if (seen.has(key)) at.field(KEYS).invalid(keys, 'must not contain duplicate entries');
    seen.add(key);
  }
}

function validateIdentities(schema: Schema, at: Check): void {
  const listType = schema[LIST_TYPE];
  const items = itemsOf(schema);
  if (!items || (listType !== 'set' && listType !== 'map')) return;
  if (items.nullable) at.field('items.nullable').forbidden(`cannot be nullable when ${LIST_TYPE} is ${listType}`);
  const required = new Set(items.required);
  for (const key of listType === 'map' ? (schema[KEYS] ?? []) : []) {
    const member = own(items.properties, key);
    const inside = at.field('items.properties').item(key);
    if (member && member.default === undefined && !required.has(key)) {
      inside
        .field('default')
        .required(`this property is in ${KEYS}, so it must have a default or be a required property`);
    }
    if (member?.nullable) inside.field('nullable').forbidden(`this property is in ${KEYS}, so it cannot be nullable`);
  }
}

function validateExtensions(schema: Schema, at: Check): void {
  const listType = schema[LIST_TYPE];
  const mapType = schema[MAP_TYPE];
  const items = itemsOf(schema);
  if (schema['x-kubernetes-preserve-unknown-fields'] === false)
    at.field('x-kubernetes-preserve-unknown-fields').invalid(false, 'must be true or undefined');
  if (mapType !== undefined) {
    mustBe(schema.type, 'object', at.field('type'), `must be object if ${MAP_TYPE} is specified`);
    at.field(MAP_TYPE).oneOf(mapType, ['atomic', 'granular']);
  }
  if (listType !== undefined) {
    const isSet =
      mustBe(schema.type, 'array', at.field('type'), `must be array if ${LIST_TYPE} is specified`) &&
      listType === 'set';
    const granular =
      items?.type === 'array'
        ? (items[LIST_TYPE] ?? 'atomic') !== 'atomic'
        : items?.type === 'object' && items[MAP_TYPE] !== 'atomic';
    const keyword = items?.type === 'array' ? LIST_TYPE : MAP_TYPE;
    if (isSet && granular)
      at.field(`items.${keyword}`).invalid(
        items?.[LIST_TYPE],
        `must be atomic as item of a list with ${LIST_TYPE}=set`,
      );
    at.field(LIST_TYPE).oneOf(listType, ['atomic', 'set', 'map']);
  }
  if (schema[KEYS]) mustBe(listType, 'map', at.field(LIST_TYPE), `must be map if ${KEYS} is non-empty`);
  if (listType === 'map') validateMapList(schema, at);
  validateIdentities(schema, at);
}

function validateOwn(schema: Schema, at: Check, { inMetadata, noDefaults }: Scope): void {
  const { type, additionalProperties } = schema;
  if (noDefaults && schema.default !== undefined) at.field('default').forbidden(`must not be set ${noDefaults}`);
  for (const keyword of UNSUPPORTED)
    if (schema[keyword] !== undefined || (keyword === 'dependencies' && sentEmpty(schema, keyword)))
      at.field(keyword).forbidden(`${keyword} is not supported`);
  if (type === 'null') at.field('type').forbidden('type cannot be set to null, use nullable as an alternative');
  if (Array.isArray(schema.items)) at.field('items').forbidden('items must be a schema object and not an array');
  if (inMetadata && schema['x-kubernetes-embedded-resource'])
    at.field('x-kubernetes-embedded-resource').forbidden('must not be used inside of resource meta');
  if (type) at.field('type').oneOf(type, TYPES);
  if (schema.uniqueItems)
    at.field('uniqueItems').forbidden(
      'uniqueItems cannot be set to true since the runtime complexity becomes quadratic',
    );
  if (schema.properties && additionalProperties !== undefined && additionalProperties !== true) {
    at.field('additionalProperties').forbidden('additionalProperties and properties are mutual exclusive');
  }
}

export function validateKeywords(schema: Schema, at: Check, scope: Scope = { isRoot: true }): void {
  validateOwn(schema, at, scope);
  const inner = scope.isRoot ? {} : scope;
  const items = itemsOf(schema);
  const values = valuesOf(schema);
  if (values) {
    const noDefaults = scope.inMetadata ? 'inside additionalProperties applying to object metadata' : scope.noDefaults;
    validateKeywords(values, at.field('additionalProperties'), { ...inner, noDefaults });
  }
  for (const name in schema.properties) {
    const isMetadata =
      (scope.isRoot || schema['x-kubernetes-embedded-resource']) && ['apiVersion', 'kind', 'metadata'].includes(name);
    const noDefaults = scope.isRoot ? `in top-level ${name}` : scope.noDefaults;
    validateKeywords(
      schema.properties[name] as Schema,
      at.field('properties').item(name),
      isMetadata ? { inMetadata: true, noDefaults } : inner,
    );
  }
  for (const [alternative, inside] of alternativesOf(schema, at)) validateKeywords(alternative, inside, inner);
  if (items) validateKeywords(items, at.field('items'), inner);
  validateExtensions(schema, at);
}
