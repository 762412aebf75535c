import { expect, test } from 'vitest';
import { GrpcError } from '../../streams/grpc.ts';
import { runtimeFeaturesOf } from './features.ts';

const answering = (answers) => ({
  call: async (method) => answers[method] ?? Promise.reject(new GrpcError(12, 'unknown method')),
});
const containerd1 = (options) => ({
  Status: {
    info: { config: JSON.stringify({ containerd: { defaultRuntimeName: 'r', runtimes: { r: { options } } } }) },
  },
});

test.each([
  ['/coracle.slice', containerd1({ SystemdCgroup: true })],
  ['/coracle', containerd1(null)],
  ['/coracle.slice', { Status: {}, RuntimeConfig: { linux: {} } }],
  ['/coracle', { Status: {}, RuntimeConfig: { linux: { cgroupDriver: 1 } } }],
])('pods go under %s, and nothing is assumed of a runtime that is silent', async (cgroupParent, answers) => {
  const runtimeFeatures = await runtimeFeaturesOf(answering(answers));
  expect(runtimeFeatures).toEqual({ cgroupParent, recursiveReadOnly: false, supplementalGroupsPolicy: false });
});

test('features are those of the default handler', async () => {
  const runtimeHandlers = [{ name: 'other' }, { features: { recursiveReadOnlyMounts: true } }];
  const Status = { runtimeHandlers, features: { supplementalGroupsPolicy: true } };
  const runtimeFeatures = await runtimeFeaturesOf(answering({ Status }));
  expect(runtimeFeatures).toMatchObject({ recursiveReadOnly: true, supplementalGroupsPolicy: true });
});
