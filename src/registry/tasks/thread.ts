// Each heavy task has a thread to itself, which ends with it: none is ever idle, and any can be cut off.

import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import type { ReleaseData } from '../../api/release.ts';
import { StatusError, timeout } from '../../api/status.ts';
import { threadSource } from './thread-source.ts';

const MAX_THREADS = 4;
const MAX_MEGABYTES = 1024;

/** As long as upstream gives a write. */
const DEADLINE_MS = 34_000;

interface Job {
  name: string;
  input: unknown;
  release: ReleaseData;
}

/** What a thread starts with. It asks on `questions`, and sleeps until `answered` is set. */
export interface Assignment extends Job {
  questions: MessagePort;
  answered: Int32Array;
}

type Ask = (...question: never[]) => unknown;

let running = 0;
const waiting = new Set<() => void>();

/** Resolves once there is room for a thread. Each is tied to a cut-off, so the wait ends. */
async function takeTurn(): Promise<void> {
  if (running < MAX_THREADS) running++;
  else await new Promise<void>((resolve) => waiting.add(resolve));
}

function passTurn(): void {
  const [next] = waiting;
  if (next && waiting.delete(next)) next();
  else running--;
}

async function runThread(job: Job, cutOff: Promise<never>, ask?: Ask): Promise<unknown> {
  const { port1: answers, port2: questions } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(threadSource(), {
    eval: true,
    // The host's flags and preloaded modules are no business of this thread.
    execArgv: [],
    env: {},
    workerData: { ...job, questions, answered } satisfies Assignment,
    transferList: [questions],
    resourceLimits: { maxOldGenerationSizeMb: MAX_MEGABYTES },
  });
  const outcome = new Promise((resolve, reject) => {
    worker.on('message', resolve).on('error', reject).unref();
    answers.on('message', (question: never[]) => {
      try {
        answers.postMessage(ask?.(...question));
        Atomics.store(answered, 0, 1);
        Atomics.notify(answered, 0);
      } catch (error) {
        reject(error);
      }
    });
    answers.unref();
  });
  try {
    return await Promise.race([outcome, cutOff]);
  } finally {
    answers.close();
    void worker.terminate();
  }
}

export async function onThread(job: Job, signal: AbortSignal, ask?: Ask): Promise<unknown> {
  let reason: StatusError | undefined;
  let end: (error: StatusError) => void;
  const cutOff = new Promise<never>((_, reject) => {
    end = (error) => {
      reason = error;
      reject(error);
    };
  });
  const stop = (): void => end(new StatusError(503, 'ServiceUnavailable', 'the cluster has stopped'));
  const expire = (): void =>
    end(timeout('request did not complete within requested timeout - context deadline exceeded'));
  const timer = setTimeout(expire, DEADLINE_MS).unref();
  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  const outcome = takeTurn().then(() => (reason ? undefined : runThread(job, cutOff, ask)));
  try {
    return await Promise.race([cutOff, outcome.finally(passTurn)]);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
  }
}
