import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

/** This much may wait for a slow disk or reader before lines are dropped. */
const MAX_QUEUED_BYTES = 64 << 20;

export interface Outlet {
  write(line: string): void;
  /** Resolves when nothing is waiting. */
  flushed(): Promise<void>;
}

/** Writes lines to a file descriptor without ever waiting, which Node's own standard streams do for files and pipes. */
export function outlet(descriptor: number, onLoss: (why: unknown) => void = () => {}): Outlet {
  const queue: string[] = [];
  let queued = 0;
  let isLosing = false;
  let draining: Promise<void> | undefined;
  const lose = (why: unknown): void => {
    if (!isLosing) onLoss(why);
    isLosing = true;
  };

  async function drain(): Promise<void> {
    while (queue.length > 0) {
      let bytes = Buffer.from(queue.splice(0).join(''));
      queued = 0;
      while (bytes.length > 0) {
        try {
          bytes = bytes.subarray((await promisify(fs.write)(descriptor, bytes)).bytesWritten);
          isLosing = false;
        } catch (error) {
          if ((error as NodeJS.ErrnoException).code === 'EAGAIN') await sleep(10);
          else {
            lose(error);
            break;
          }
        }
      }
    }
    draining = undefined;
  }

  return {
    write(line) {
      if (queued > MAX_QUEUED_BYTES) {
        lose('the reader is too slow');
        return;
      }
      queued += line.length;
      queue.push(line);
      draining ??= drain();
    },
    flushed: async () => draining,
  };
}
