// A family is one kind of sequence. Its file in families/ exports `family`, which has:
//   share        its part of a run, beside the other families of its suite
//   concurrency  how many of its sequences may be played on one server at once
//   servers      options for both servers, as `comparisons` takes them
//   generate(random)                       a sequence: plain JSON, with `steps`, any of which may be left out
//   play(sequence, api, { side, server, again })
//                                          plays it on one server, `again` if it differed; what `api` notes is compared
//   prepare(), finish()                    optional, and run once
//   install(api)                           optional, and run once on each server
import fs from 'node:fs';
import { dice } from './dice.ts';

const folder = new URL('families/', import.meta.url);

export const FAMILY_NAMES = fs
  .readdirSync(folder)
  .filter((name) => name.endsWith('.ts'))
  .map((name) => name.slice(0, -3));

export const loadFamily = async (name) => ({ name, ...(await import(new URL(`${name}.ts`, folder).href)).family });

/** The same seed and index always give the same sequence. */
export const sequenceOf = (family, seed, index) =>
  JSON.parse(JSON.stringify(family.generate(dice(seed * 100_003 + index))));
