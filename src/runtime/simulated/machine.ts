// What the simulated runtime makes up. It all follows from names, and so is the same after a restart.

import { createHash } from 'node:crypto';
import { fullImageName, parseImageName } from '../../rules/image-name.ts';
import { addressAfter } from '../address-pool.ts';
import type { Image, MachineInfo } from '../runtime.ts';

export const digest = (text: string): string => createHash('sha256').update(text).digest('hex');

const uuidOf = (text: string): string => digest(text).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');

export function simulatedMachine(name: string, index: number): MachineInfo {
  return {
    address: addressAfter('172.18.0.2', index),
    capacity: {
      cpu: '32',
      'ephemeral-storage': '1Ti',
      'hugepages-1Gi': '0',
      'hugepages-2Mi': '0',
      memory: '128Gi',
      pods: '110',
    },
    info: {
      machineID: digest(`machine ${name}`).slice(0, 32),
      systemUUID: uuidOf(`system ${name}`),
      bootID: uuidOf(`boot ${name}`),
      kernelVersion: '6.1.0',
      osImage: 'Coracle (simulated)',
      containerRuntimeVersion: 'simulated://1.0.0',
      operatingSystem: 'linux',
      architecture: 'amd64',
    },
  };
}

export function simulatedImage(reference: string): Image {
  const { repository, digest: pinned } = parseImageName(reference);
  const name = fullImageName(reference);
  return { name, id: `${repository}@${pinned ?? `sha256:${digest(name)}`}`, bytes: 0 };
}
