import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { finished } from 'node:stream/promises';
import { parsePolicy } from '../apiserver/audit/policy.ts';
import { type Auditor, auditor } from '../apiserver/audit/trail.ts';
import { type Log, messageOf } from '../base/log.ts';

/** Requests never wait for the log, so this much may wait for a slow disk before events are dropped. */
const MAX_QUEUED_BYTES = 64 * 1024 * 1024;

function readPolicy(file: string): ReturnType<typeof parsePolicy> {
  try {
    return parsePolicy(fs.readFileSync(file, 'utf8'));
  } catch (cause) {
    throw new Error(`cannot use the audit policy ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** Appends to `logPath`, or for `-` writes to standard output. */
export async function openAuditLog(
  policyFile: string,
  logPath: string,
  log: Log,
): Promise<Auditor & { close(): Promise<void> }> {
  const policy = readPolicy(policyFile);
  if (logPath === '-') return { ...auditor(policy, (line) => process.stdout.write(line)), close: async () => {} };

  let file: fs.WriteStream;
  try {
    fs.mkdirSync(path.dirname(logPath), { recursive: true });
    file = fs.createWriteStream(logPath, { flags: 'a', mode: 0o600 });
    await once(file, 'open');
  } catch (cause) {
    throw new Error(`cannot write the audit log ${logPath}: ${messageOf(cause)}`, { cause });
  }
  file.on('error', (error) => log.error(error, 'The audit log has failed'));
  let dropping = false;
  const write = (line: string): void => {
    const full = file.writableLength > MAX_QUEUED_BYTES;
    if (full && !dropping) log.error('the disk is too slow', 'Dropping audit events');
    dropping = full;
    if (!full && file.writable) file.write(line);
  };
  // A failure has been logged already.
  return { ...auditor(policy, write), close: () => finished(file.end()).catch(() => {}) };
}
