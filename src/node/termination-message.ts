import fs from 'node:fs';
import type { Container, Pod } from '../api/generated/core-v1.ts';
import type { NodeRuntime, Run } from '../runtime/runtime.ts';
import { messagePath } from './pod-setup.ts';

const MAX_FILE_BYTES = 4096;
const MAX_LOG_BYTES = 2048;
const MAX_LOG_LINES = 80;

async function tailOf(file: string): Promise<string> {
  const handle = await fs.promises.open(file);
  try {
    const position = Math.max(0, (await handle.stat()).size - MAX_FILE_BYTES);
    const { buffer, bytesRead } = await handle.read({ position, buffer: Buffer.alloc(MAX_FILE_BYTES) });
    return buffer.toString('utf8', 0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** What a run that has ended left in its message file, or else, if it failed and its policy allows, at the end of its log. */
export async function terminationMessage(
  runtime: NodeRuntime,
  pod: Pod,
  container: Container,
  run: Run,
): Promise<string> {
  let words = runtime.live
    ? await tailOf(messagePath(runtime.live.directory, pod, container.name, run.restartCount)).catch(() => '')
    : '';
  if (!words && run.exit?.code && container.terminationMessagePolicy === 'FallbackToLogsOnError') {
    const lines: Buffer[] = [];
    for await (const { bytes } of runtime.readLog(pod, container, run, { tailLines: MAX_LOG_LINES })) lines.push(bytes);
    words = Buffer.concat(lines).subarray(-MAX_LOG_BYTES).toString();
  }
  const given = run.exit?.message;
  return given?.endsWith(words) ? given : [given, words].filter(Boolean).join(': ');
}
