// Leader election by Lease, with the timings of upstream's controller manager.
import { randomUUID } from 'node:crypto';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Lease } from '../api/generated/coordination-v1.ts';
import { formatMicroTime } from '../api/time.ts';
import type { Log } from '../base/log.ts';
import type { Client } from './client.ts';
import { isRace } from './work-queue.ts';

const TIMINGS = { leaseSeconds: 15, renewWithinMs: 10_000, retryMs: 2000 };

export interface Election {
  client: Client;
  /** Of the Lease, in kube-system. */
  name: string;
  log: Log;
  /** Ends the campaign, and gives the Lease up if it is held. */
  signal: AbortSignal;
  /** Starts the work, which must stop when `term` aborts. */
  lead(term: AbortSignal): Promise<void>;
  timings?: typeof TIMINGS;
}

/** `begun` resolves after the first try: if that wins, once the work has started. */
export function campaign({ client, name, log, signal, lead, timings = TIMINGS }: Election): {
  begun: Promise<void>;
  ended: Promise<void>;
} {
  const leases = client.resource('coordination.k8s.io/v1', 'Lease');
  const metadata = { namespace: 'kube-system', name };
  const holderIdentity = `${os.hostname()}_${randomUUID()}`;
  /** A Lease runs out by our own clock, from when we saw it change: the holder's clock may say anything. */
  let seen = { version: '', at: 0 };
  let term: { ending: AbortController; timer?: NodeJS.Timeout } | undefined;

  const isOurs = (lease: Lease | undefined): lease is Lease => lease?.spec.holderIdentity === holderIdentity;

  async function acquire(): Promise<boolean> {
    const old = await leases.find(metadata);
    const version = old?.metadata.resourceVersion ?? '';
    if (version !== seen.version) seen = { version, at: performance.now() };
    const isHeld =
      old?.spec.holderIdentity && performance.now() < seen.at + (old.spec.leaseDurationSeconds ?? 0) * 1000;
    if (isHeld && old.spec.holderIdentity !== holderIdentity) return false;
    const renewTime = formatMicroTime(Date.now());
    const tenure = { acquireTime: renewTime, leaseTransitions: old ? (old.spec.leaseTransitions ?? 0) + 1 : 0 };
    const spec = {
      ...(isOurs(old) ? old.spec : tenure),
      holderIdentity,
      leaseDurationSeconds: timings.leaseSeconds,
      renewTime,
    };
    await (old ? leases.update({ ...old, spec }) : leases.create({ metadata, spec }));
    return true;
  }

  function resign(): void {
    clearTimeout(term?.timer);
    term?.ending.abort();
    term = undefined;
  }

  async function round(): Promise<void> {
    const began = performance.now();
    const holds = await acquire().catch((error) => {
      if (!isRace(error) && !signal.aborted) log.error(error, 'Failed to update lock', { lease: name });
    });
    const left = began + timings.renewWithinMs - performance.now();
    if (holds === false) resign();
    if (!holds || left <= 0 || signal.aborted) return;
    const isNew = !term;
    term ??= { ending: new AbortController() };
    clearTimeout(term.timer);
    term.timer = setTimeout(() => {
      log.error(undefined, 'leaderelection lost', { lease: name });
      resign();
    }, left);
    if (isNew)
      started = lead(term.ending.signal).catch((error) => {
        if (!signal.aborted) log.error(error, 'Could not start as the leader', { lease: name });
        resign();
      });
  }

  let started: Promise<void> | undefined;
  signal.addEventListener('abort', resign);
  const first = round();
  const ended = first.then(async () => {
    while (await sleep(timings.retryMs, true, { signal }).catch(() => false)) await round();
    const last = await leases.find(metadata).catch(() => undefined);
    if (isOurs(last))
      await leases
        .update({ ...last, spec: { ...last.spec, holderIdentity: '', leaseDurationSeconds: 1 } })
        .catch(() => {});
  });
  return { begun: first.then(() => started), ended };
}
