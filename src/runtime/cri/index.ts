import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/log.ts';
import { hostMachine, routableAddress } from '../host.ts';
import type { ContainerRuntime, NodeRuntime } from '../runtime.ts';
import { criClient } from './client.ts';
import { runtimeFeaturesOf } from './features.ts';
import { CriNode } from './node.ts';

export interface CriOptions {
  endpoint: string;
  /** Holds the node's folder, whose path also marks what the node has made. */
  directory: string;
  address?: string;
}

/** Runs containers on containerd, or another runtime that speaks the CRI. */
export const criRuntime = ({
  endpoint,
  directory: parent,
  address = routableAddress(),
}: CriOptions): ContainerRuntime<NodeRuntime> => ({
  async open(setup) {
    const cri = criClient(endpoint);
    const directory = path.join(parent, setup.name);
    try {
      const { runtimeName, runtimeVersion } = await cri.call('Version', {}, 10);
      await cri.call('UpdateRuntimeConfig', { runtimeConfig: { networkConfig: { podCidr: setup.podCidr } } });
      fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
      const machine = hostMachine(address, `${runtimeName}://${runtimeVersion.replace(/^v/, '')}`, directory);
      const node = new CriNode(cri, await runtimeFeaturesOf(cri), machine, fs.realpathSync(directory));
      await node.watch(setup);
      return node;
    } catch (cause) {
      cri.close();
      throw new Error(`cannot use the container runtime at ${endpoint}: ${messageOf(cause)}`, { cause });
    }
  },
});
