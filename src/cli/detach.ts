// `up --detach` runs the same command again in the background, and says what that says until its cluster is ready.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { interruption } from './lifetime.ts';
import { divertOutput } from './output.ts';

const MARK = 'CORACLE_DETACHED';
const MAX_LOG_BYTES = 10 << 20;

type Message = [stream: 'stdout' | 'stderr', text: string] | ['ready'];

export interface Launcher {
  /** Aborts if it goes before it is released. */
  gone: AbortSignal;
  release(): void;
}

function attach(): Launcher {
  delete process.env[MARK];
  const send = (message: Message): unknown => process.send?.(message, undefined, undefined, () => {});
  const gone = new AbortController();
  const abort = (): void => gone.abort();
  process.once('disconnect', abort).channel?.unref();
  const undivert = divertOutput((...message) => send(message));
  return {
    gone: gone.signal,
    release() {
      process.off('disconnect', abort);
      undivert();
      send(['ready']);
    },
  };
}

/** In the background process, the command that is waiting for it. */
export const launcher: Launcher | undefined = process.env[MARK] && process.send ? attach() : undefined;

export function detach(logFile: string, needsInput = false): Promise<void> {
  fs.mkdirSync(path.dirname(logFile), { recursive: true, mode: 0o700 });
  if ((fs.statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) fs.truncateSync(logFile);
  const log = fs.openSync(logFile, 'a', 0o600);
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    env: { ...process.env, [MARK]: '1' },
    stdio: [needsInput ? 'inherit' : 'ignore', log, log, 'ipc'],
  });
  fs.closeSync(log);
  interruption().addEventListener('abort', () => child.kill());
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('message', (message: Message) => {
      if (message[0] !== 'ready') return void process[message[0]].write(message[1]);
      process.stdout.write(`Its log is in ${logFile}.\n`);
      child.disconnect();
      child.unref();
      resolve();
    });
    child.on('close', (code, signal) => {
      if (signal) return reject(new Error(`the cluster was ended by ${signal}; its log is in ${logFile}`));
      process.exitCode = code ?? 1;
      resolve();
    });
  });
}
