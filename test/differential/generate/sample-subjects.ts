// Subjects whose objects are valid samples with one thing changed.

import fs from 'node:fs';
import { Catalog } from '../../../src/registry/catalog.ts';
import { builtInResources, loadPrerelease } from '../../../src/resources/index.ts';
import { chosenRelease } from '../setting.ts';
import { ID } from '../stage.ts';
import { mutate, mutationsOf, vocabularyOf } from './mutations.ts';
import { randomPath } from './parts.ts';

/** What each endpoint that stores part of an object is about. */
const PARTS = {
  status: /^status/,
  approval: /^status/,
  finalize: /^spec/,
  resize: /^spec.*\.resources|resizePolicy/,
  ephemeralcontainers: /^spec\.ephemeral/,
};
/** Their names follow from their fields. */
const ONE_NAME = ['CustomResourceDefinition', 'APIService', 'IPAddress'];
/** A Namespace never quite goes, and upstream's controller writes to one FlowSchema's name only a few times a minute. */
const NEW_NAME = ['Namespace', 'FlowSchema'];

export function collectionPath({ group, apiVersion, namespaced, plural }) {
  return `${group ? '/apis' : '/api'}/${apiVersion}${namespaced ? `/namespaces/${ID}` : ''}/${plural}`;
}

function subjectOf(sample, resource, vocabulary) {
  const { apiVersion, kind, metadata, ...fields } = sample;
  const { name: given, ...rest } = metadata;
  const name = NEW_NAME.includes(kind) ? `${ID}-a` : given;
  const base = { metadata: rest, ...fields };
  const mutations = new Map();
  const mutationsFor = (sub) => {
    const pattern = PARTS[sub] ?? (resource.subresources?.status ? /^(?!status)/ : /./);
    if (!mutations.has(sub)) {
      const all = [...mutationsOf(resource.shape, base, vocabulary)];
      mutations.set(
        sub,
        all.filter(({ path }) => path.length === 1 || pattern.test(path.join('.'))),
      );
    }
    return mutations.get(sub);
  };
  return {
    apiVersion,
    kind,
    resource,
    path: collectionPath(resource),
    names: ONE_NAME.includes(kind) ? [name] : [name, `${name}2`, `${name}3`],
    labels: resource.namespaced ? undefined : { run: ID },
    custom: Boolean(resource.custom),
    subresources: Object.keys(resource.subresources ?? {}).filter(
      (sub) => resource.subresources[sub].type !== 'stream',
    ),
    draw(random, sub) {
      const all = mutationsFor(sub);
      const mutation = random.chance(0.55) && all[Math.floor(random.next() * all.length)];
      const usual = PARTS[sub]?.test('status') && base.status ? ['status'] : randomPath(random, fields);
      const paths = [...(mutation ? [mutation.path] : []), ...(usual.length && random.chance(0.6) ? [usual] : [])];
      return { object: mutation ? mutate(base, mutation) : base, paths };
    },
  };
}

/** The subjects of these samples, grouped by the collection that they share. */
export function subjectsOf(samples, catalog) {
  const resourceOf = ({ apiVersion, kind }) => catalog.byKind(apiVersion, kind);
  const vocabulary = vocabularyOf(samples.map((sample) => [resourceOf(sample).shape, sample]));
  const groups = new Map();
  for (const sample of samples) {
    const { collection } = resourceOf(sample);
    groups.set(collection, [...(groups.get(collection) ?? []), subjectOf(sample, resourceOf(sample), vocabulary)]);
  }
  return [...groups.values()];
}

export async function builtInSubjects() {
  const folder = new URL('../samples/', import.meta.url);
  const modules = await Promise.all(fs.readdirSync(folder).map((name) => import(new URL(name, folder).href)));
  const samples = modules.flatMap((each) => JSON.parse(JSON.stringify(each.samples)));
  const release = await chosenRelease();
  const withPrerelease = await loadPrerelease(release);
  const settings = { release, withPrerelease, store: {}, serviceCidrs: ['127.96.0.0/16'] };
  const catalog = new Catalog((catalog) => builtInResources({ ...settings, catalog }));
  const served = samples.filter(({ apiVersion, kind }) => catalog.byKind(apiVersion, kind)?.served);
  const kinds = process.env.CORACLE_KINDS?.split(',');
  return subjectsOf(served, catalog).filter(([{ kind }]) => kinds?.includes(kind) ?? true);
}

/** One group's subjects under the names of a random one, which comes first. Larger groups are drawn more often. */
export function drawSubjects(random, groups) {
  const group = random.pick(...groups.flatMap((each) => Array(Math.ceil(Math.sqrt(each.length))).fill(each)));
  const first = random.pick(...group);
  return [first, ...group.map((subject) => ({ ...subject, names: first.names }))];
}
