// Small manifests and steps for tests of dynamic resource allocation.
import { setTimeout as sleep } from 'node:timers/promises';
import { controlled } from './controlled.ts';
import { condition, pod } from './workloads.ts';

export const RESOURCE = 'resource.k8s.io/v1';
export const DRIVER = 'gpu.example.com';
const SLICES = `/apis/${RESOURCE}/resourceslices`;
const CLASSES = `/apis/${RESOURCE}/deviceclasses`;

export const selectors = (...expressions) => expressions.map((expression) => ({ cel: { expression } }));
export const exactly = (name, fields = {}) => ({ name, exactly: { deviceClassName: 'gpu', ...fields } });
export const firstAvailable = (name, alternatives) => ({
  name,
  firstAvailable: Object.entries(alternatives).map(([each, fields]) => ({
    name: each,
    deviceClassName: 'gpu',
    ...fields,
  })),
});
export const GPU_CLASS = { metadata: { name: 'gpu' }, spec: { selectors: selectors(`device.driver == '${DRIVER}'`) } };

/** A pod with an entry for each of the claims that it names. */
export const claimant = (name, claims, fields = {}) =>
  pod(name, {
    resourceClaims: claims.map((each, index) => ({ name: `c${index}`, resourceClaimName: each })),
    ...fields,
  });

/** Runs a scenario that has the class `gpu`, and takes away its pods, claims, slices and classes afterwards. */
export const withDevices = (scenario) => async (api) => {
  const pods = (...name) => api.path('v1', 'pods', ...name);
  const claims = (...name) => api.path(RESOURCE, 'resourceclaims', ...name);
  const create = async (path, object) => {
    const { status, body } = await api.quiet.post(path, object);
    if (status !== 201) throw new Error(body.message);
    return body;
  };
  /** Upstream's scheduler hears of each kind through a watch of its own. */
  const published = async (path, object) => {
    await create(path, object);
    if (process.env.CORACLE_UPSTREAM) await sleep(150);
  };
  const steps = {
    pods,
    claims,
    create,
    slices: SLICES,
    deviceClass: (name, spec) => published(CLASSES, { metadata: { name }, spec }),
    /** A device may be just its name. */
    slice(name, devices, { pool, ...spec } = { nodeName: 'node-1' }) {
      const listed = devices.map((each) => (typeof each === 'string' ? { name: each } : each));
      const whole = { name, generation: 1, resourceSliceCount: 1, ...pool };
      return published(SLICES, { metadata: { name }, spec: { driver: DRIVER, pool: whole, devices: listed, ...spec } });
    },
    claim: (name, requests, rest) => create(claims(), { metadata: { name }, spec: { devices: { requests, ...rest } } }),
    async noteClaim(name, accept = () => true) {
      const { metadata, status } = await api.until(claims(name), accept);
      api.note(`claim ${name}`, { finalizers: metadata.finalizers, status });
    },
    /** Notes the scheduler's verdict: where the pod went, or why it went nowhere. */
    async verdict(name, accept = () => true) {
      const isDecided = (body) =>
        body.spec.nodeName ? body.status.phase === 'Running' : condition(body, 'PodScheduled');
      const found = await api.until(pods(name), (body) => isDecided(body) && accept(body));
      api.note(`pod ${name}`, [found.spec.nodeName, condition(found, 'PodScheduled')]);
      return found;
    },
    /** Tries a pod with a claim of its own, notes both, and unless it is to be kept removes them again. */
    async attempt(name, requests, { keep, spec, ...rest } = {}) {
      await steps.claim(name, requests, rest);
      await create(pods(), claimant(name, [name], spec));
      await steps.verdict(name);
      await steps.noteClaim(name);
      if (!keep) await steps.remove(name);
    },
    async remove(name) {
      await api.quiet.delete(pods(name), { gracePeriodSeconds: 0 });
      await api.quiet.delete(claims(name));
      await api.until(claims(name), (_, status) => status === 404);
    },
    story: (name) => controlled(api).story(name),
  };
  await published(CLASSES, GPU_CLASS);
  try {
    await scenario(api, steps);
  } finally {
    await api.quiet.delete(pods(), { gracePeriodSeconds: 0 });
    for (const path of [claims(), SLICES, CLASSES]) await api.quiet.delete(path);
    await api.until(claims(), ({ items }) => items.length === 0);
  }
};
