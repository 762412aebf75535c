// What processes have used, from Linux's /proc.
import fs from 'node:fs';

const sum = (pids: number[], read: (pid: number) => number): number =>
  pids.reduce((total, pid) => total + read(pid), 0);

/** User and system time, over all threads. */
export const cpuMs = (pids: number[]): number =>
  sum(pids, (pid) => {
    const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
    return (Number(fields[11]) + Number(fields[12])) * 10;
  });

export const residentMiB = (pids: number[]): number =>
  sum(pids, (pid) => Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0)) / 1024;

/** The most that it has had resident. */
export const peakMiB = (pid: number): number =>
  Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
