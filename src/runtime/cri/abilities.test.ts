import { expect, test } from 'vitest';
import { GrpcError } from '../../streams/grpc.ts';
import { abilitiesOf } from './abilities.ts';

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
  const abilities = await abilitiesOf(answering(answers));
  expect(abilities).toEqual({ cgroupParent, recursiveReadOnly: false, supplementalGroupsPolicy: false });
});

test('features are those of the default handler', async () => {
  const runtimeHandlers = [{ name: 'other' }, { features: { recursiveReadOnlyMounts: true } }];
  const Status = { runtimeHandlers, features: { supplementalGroupsPolicy: true } };
  const abilities = await abilitiesOf(answering({ Status }));
  expect(abilities).toMatchObject({ recursiveReadOnly: true, supplementalGroupsPolicy: true });
});
