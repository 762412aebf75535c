// This machine, as a node describes it.
import fs from 'node:fs';
import os from 'node:os';
import type { MachineInfo } from './runtime.ts';

const ARCHITECTURES: Record<string, string> = { x64: 'amd64', ia32: '386', ppc64: 'ppc64le' };

export function readIfPresent(file: string): string {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

export const statIfPresent = (file: string): Promise<fs.Stats | undefined> =>
  fs.promises.stat(file).catch(() => undefined);

export function hostMachine(address: string, containerRuntimeVersion: string, directory: string): MachineInfo {
  const { blocks, bsize } = fs.statfsSync(directory);
  const machineID = readIfPresent('/etc/machine-id').trim();
  return {
    address,
    capacity: {
      cpu: String(os.availableParallelism()),
      'ephemeral-storage': `${Math.floor((blocks * bsize) / 1024)}Ki`,
      memory: `${Math.floor(os.totalmem() / 1024)}Ki`,
      pods: '110',
    },
    info: {
      machineID,
      systemUUID: machineID,
      bootID: readIfPresent('/proc/sys/kernel/random/boot_id').trim(),
      kernelVersion: os.release(),
      osImage: /^PRETTY_NAME="?([^"\n]*)/m.exec(readIfPresent('/etc/os-release'))?.[1] ?? 'Linux',
      containerRuntimeVersion,
      operatingSystem: 'linux',
      architecture: ARCHITECTURES[process.arch] ?? process.arch,
    },
  };
}

/** The address by which containers and other machines can reach this one. */
export function routableAddress(): string {
  const addresses = Object.entries(os.networkInterfaces())
    .filter(([name]) => !/^(cni|docker|br-|virbr)/.test(name))
    .flatMap(([, each = []]) => each)
    .filter(({ family, address }) => family === 'IPv4' && !/^(127|169\.254)\./.test(address))
    .sort((a, b) => Number(a.internal) - Number(b.internal));
  if (!addresses[0])
    throw new Error('this machine has no IPv4 address but loopback, and containers need one to reach it');
  return addresses[0].address;
}

/** Turns readings of the CPU time that each run has used into rates, in billionths of a core. */
export class CpuMeter {
  readonly #last = new WeakMap<object, { at: number; nanos: number; rate: number }>();

  rate(run: object, startedAt: number, nanos: number): number {
    const at = Date.now();
    const last = this.#last.get(run) ?? { at: startedAt, nanos: 0, rate: Number.NaN };
    // Over a shorter time, the kernel's ticks would show.
    if (at - last.at < 1000 && last.rate >= 0) return last.rate;
    const rate = Math.max(0, ((nanos - last.nanos) * 1000) / Math.max(1, at - last.at));
    this.#last.set(run, { at, nanos, rate });
    return rate;
  }
}
