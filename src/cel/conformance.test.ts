import { tests } from '@bufbuild/cel-spec/testdata/conformance.js';
import { expect, test } from 'vitest';
import { check } from './checker.ts';
import { equal } from './equality.ts';
import { Meter } from './meter.ts';
import { Program } from './program.ts';
import { parse } from './syntax/parser.ts';
import { DYN } from './types.ts';
import { BuiltMap, typeNameOf, typeValue, Uint } from './values.ts';

/** The other suites are about protobuf messages, or libraries that Kubernetes does not have. */
const SUITES =
  'basic comparisons conversions fields fp_math integer_math lists logic macros macros2 optionals parse plumbing string string_ext timestamps'.split(
    ' ',
  );

/** Where Kubernetes 1.34 departs from the specification. */
const DEPARTURES = [
  /quoted_map_fields|map_key_(float|null)|map_value_repeat_key/,
  /map_null_entry_no_such_key|map_present_key_invalid_field/,
  /format\/.*(scientific|infinity|NaN|list|map)/,
  /indexof_out_of_range/,
];

const READERS = {
  nullValue: () => null,
  int64Value: BigInt,
  uint64Value: (digits) => new Uint(BigInt(digits)),
  doubleValue: Number,
  bytesValue: (text) => Buffer.from(text, 'base64'),
  typeValue,
  listValue: ({ values = [] }) => values.map(read),
  mapValue: ({ entries = [] }) =>
    entries.reduce((map, { key, value }) => map.set(read(key), read(value)), new BuiltMap()),
};

function read(value) {
  const [[kind, content]] = Object.entries(value);
  return READERS[kind] ? READERS[kind](content) : content;
}

function agrees({ expr, bindings = {}, value = { boolValue: true }, evalError }) {
  const tree = parse(expr);
  const checked = Array.isArray(tree) ? tree : check(tree, new Map(Object.keys(bindings).map((name) => [name, DYN])));
  const outcome = Array.isArray(checked)
    ? { error: 'refused' }
    : new Program(checked).run((name) => read(bindings[name].value), { remaining: 1e6 });
  if (evalError || outcome.error) return Boolean(evalError && outcome.error);
  const wanted = read(value);
  const same = Object.is(outcome.value, wanted) || equal(outcome.value, wanted, new Meter(1e6));
  return same && typeNameOf(outcome.value) === typeNameOf(wanted);
}

/** Kubernetes always checks types, and has neither messages nor containers. */
const applies = (original) =>
  !original.container &&
  (original.evalError || !original.disableCheck) &&
  !original.checkOnly &&
  !/objectValue|TestAllTypes|google\.protobuf\.\w+\s*\{/.test(JSON.stringify(original));

test.each(SUITES)('the conformance suite %s', (name) => {
  const cases = tests.suites
    .find((suite) => suite.name === name)
    .suites.flatMap((section) =>
      (section.tests ?? []).map(({ original }) => ({ ...original, id: `${name}/${section.name}/${original.name}` })),
    )
    .filter((original) => applies(original) && !DEPARTURES.some((pattern) => pattern.test(original.id)));
  expect(cases.length).toBeGreaterThan(0);
  expect(cases.filter((original) => !agrees(original)).map(({ id, expr }) => `${id}: ${expr}`)).toEqual([]);
});
