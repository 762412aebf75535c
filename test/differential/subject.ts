// One valid sample on both servers, and the requests that try changes to it.
import { setTimeout as sleep } from 'node:timers/promises';
import { normalize } from '../../src/codec/normalize.ts';
import { encodeMessage, wrapMessage } from '../../src/codec/protobuf/encode.ts';
import { mutate, mutationsOf } from './mutations.ts';

const PROTOBUF = { 'content-type': 'application/vnd.kubernetes.protobuf' };

/** What each endpoint that stores part of an object is about. Changes to anything else are tried only at the top. */
const SUBRESOURCES = {
  status: /^status/,
  approval: /^status/,
  finalize: /^spec/,
  resize: /^spec.*\.resources|resizePolicy/,
  ephemeralcontainers: /^spec\.ephemeral/,
};

export class Subject {
  /** `apis` are the quiet sessions of upstream and of Coracle. */
  constructor(sample, resource, apis, namespace) {
    Object.assign(this, { sample, resource, apis, namespace });
    const root = `${resource.group ? '/apis' : '/api'}/${resource.apiVersion}`;
    this.collection = `${root}${resource.namespaced ? `/namespaces/${namespace}` : ''}/${resource.plural}`;
    this.item = `${this.collection}/${encodeURIComponent(sample.metadata.name)}`;
  }

  /** Every `{ operation, path, value }` to try. */
  cases(vocabulary) {
    const { resource, sample } = this;
    const all = [...mutationsOf(resource.shape, sample, vocabulary)];
    const about = (pattern) => all.filter(({ path }) => path.length === 1 || pattern.test(path.join('.')));
    const outsideStatus = resource.subresources?.status ? about(/^(?!status)/) : all;
    const operations = { create: outsideStatus };
    if (resource.verbs.includes('update'))
      operations.update = outsideStatus.filter(({ path }) => path.join() !== 'metadata,name');
    for (const [name, pattern] of Object.entries(SUBRESOURCES))
      if (resource.subresources?.[name]) operations[name] = about(pattern);
    return Object.entries(operations).flatMap(([operation, mutations]) =>
      mutations.map((mutation) => ({ operation, ...mutation })),
    );
  }

  async prepare() {
    if (!this.resource.namespaced) return;
    await this.#both((api) => api.post('/api/v1/namespaces', { metadata: { name: this.namespace } }));
    await this.#both((api) =>
      api.post(`/api/v1/namespaces/${this.namespace}/serviceaccounts`, { metadata: { name: 'default' } }),
    );
  }

  /** Creates the sample for real, and returns the answers. */
  async store() {
    const answers = await this.#both((api) => api.post(this.collection, this.sample));
    // The API server's own controllers write to some kinds.
    await sleep(this.resource.namespaced ? 0 : 100);
    const read = () => this.#both(async (api) => (await api.get(this.item)).body);
    const pending = ({ kind, status }) =>
      kind === 'CustomResourceDefinition' &&
      !status.conditions?.some((c) => c.type === 'Established' && c.status === 'True');
    this.stored = await read();
    for (let tries = 0; tries < 100 && this.stored.some(pending); tries++) {
      await sleep(100);
      this.stored = await read();
    }
    return answers;
  }

  async remove() {
    await this.#both((api) => api.delete(this.item, { gracePeriodSeconds: 0 }));
    await this.#both((api) => api.patch(this.item, 'merge', { metadata: { finalizers: null } }));
  }

  /** Both servers' answers to a dry run of one case. */
  async attempt(each, protobuf) {
    const { apiVersion, kind, shape } = this.resource;
    const { operation } = each;
    return this.#both((api, side) => {
      const base = operation === 'create' ? this.sample : this.#updateOf(this.stored[side], operation);
      const object = mutate(base, each);
      const body = protobuf ? wrapMessage(apiVersion, kind, encodeMessage(shape, normalize(shape, object))) : object;
      const target =
        operation === 'create' ? this.collection : operation === 'update' ? this.item : `${this.item}/${operation}`;
      return api
        .send(operation === 'create' ? 'POST' : 'PUT', `${target}?dryRun=All`, body, protobuf ? PROTOBUF : {})
        .catch((error) => ({ status: 0, warnings: [], body: { message: error.message } }));
    });
  }

  #updateOf(stored, operation) {
    return SUBRESOURCES[operation]?.test('status') && this.sample.status
      ? { ...stored, status: this.sample.status }
      : stored;
  }

  #both(call) {
    return Promise.all(this.apis.map(call));
  }
}
