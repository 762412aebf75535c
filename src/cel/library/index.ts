import { lazy } from '../../base/lazy.ts';
import type { Overload } from '../overload.ts';
import { DURATION, DYN, named, TIMESTAMP, type Type } from '../types.ts';
import { authorization } from './authorization.ts';
import { conversions } from './conversions.ts';
import { formats } from './formats.ts';
import { lists } from './lists.ts';
import { network } from './network.ts';
import { operators } from './operators.ts';
import { optionals } from './optionals.ts';
import { quantities } from './quantities.ts';
import { regexes } from './regex.ts';
import { semvers } from './semver.ts';
import { strings } from './strings.ts';
import { times } from './times.ts';
import { urls } from './urls.ts';

const functions = lazy(() => {
  const core = [operators, conversions, times, optionals, lists, strings, regexes];
  const kubernetes = [urls, quantities, network, formats, semvers, authorization];
  const byName = new Map<string, Overload[]>();
  for (const overload of [...core, ...kubernetes].flatMap((library) => library())) {
    byName.set(overload.name, [...(byName.get(overload.name) ?? []), overload]);
  }
  return byName;
});

export const overloadsOf = (name: string): Overload[] | undefined => functions().get(name);

const PLAIN_TYPES = ['bool', 'bytes', 'double', 'int', 'uint', 'string', 'null_type', 'type', 'net.IP', 'net.CIDR'];

/** The names that stand for types. */
export const TYPE_NAMES: ReadonlyMap<string, Type> = new Map(
  [
    ...PLAIN_TYPES.map((name) => named(name)),
    TIMESTAMP,
    DURATION,
    named('list', DYN),
    named('map', DYN, DYN),
    named('optional_type', DYN),
  ].map((type) => [type.name, named('type', type)]),
);
