import fs from 'node:fs';
import os from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { outlet } from './outlet.ts';

test('lines are dropped once over 64 MiB wait, which is said once', async () => {
  const descriptor = fs.openSync(os.devNull, 'w');
  onTestFinished(() => fs.closeSync(descriptor));
  const onLoss = vi.fn();
  const { write, flushed } = outlet(descriptor, onLoss);
  // The first is being written, and no longer waits.
  for (const line of ['first', 'x'.repeat(64 << 20), 'last']) write(line);
  expect(onLoss).not.toHaveBeenCalled();
  for (const line of ['lost', 'lost']) write(line);
  await flushed();
  write('later');
  await flushed();
  expect(onLoss).toHaveBeenCalledOnce();
});
