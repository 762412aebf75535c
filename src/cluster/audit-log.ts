import fs from 'node:fs';
import path from 'node:path';
import { parsePolicy } from '../apiserver/audit/policy.ts';
import { type Auditor, auditor } from '../apiserver/audit/trail.ts';
import { type Log, messageOf } from '../base/log.ts';
import { outlet } from '../base/outlet.ts';

function readPolicy(file: string): ReturnType<typeof parsePolicy> {
  try {
    return parsePolicy(fs.readFileSync(file, 'utf8'));
  } catch (cause) {
    throw new Error(`cannot use the audit policy ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** Events that were appended to a manifest, a kubeconfig or the policy itself would ruin it. */
function checkIsLog(file: string): void {
  // /dev/stdout may lead to a file that has other output too.
  const stats = /^\/(dev\/(std|fd\/)|proc\/)/.test(file) ? undefined : fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return;
  const head = Buffer.alloc(256);
  const descriptor = fs.openSync(file, 'r');
  try {
    fs.readSync(descriptor, head);
  } finally {
    fs.closeSync(descriptor);
  }
  // A log that was truncated under its writer begins with zeros.
  const text = head.toString().replaceAll('\0', '').trim();
  if (!text.includes('"audit.k8s.io/') && !'{"kind":"Event","apiVersion":"audit.k8s.io/'.startsWith(text))
    throw new Error('it holds something other than audit events');
}

/** Appends to `logPath`, or for `-` writes to standard output. */
export async function openAuditLog(
  policyFile: string,
  logPath: string,
  log: Log,
  stdout?: (line: string) => void,
): Promise<Auditor & { close(): Promise<void> }> {
  const policy = readPolicy(policyFile);
  let descriptor = 1;
  try {
    if (logPath !== '-') {
      fs.mkdirSync(path.dirname(logPath), { recursive: true });
      checkIsLog(logPath);
      descriptor = fs.openSync(logPath, 'a', 0o600);
    }
  } catch (cause) {
    throw new Error(`cannot write the audit log ${logPath}: ${messageOf(cause)}`, { cause });
  }
  const { write, flushed } = outlet(descriptor, (why) => log.error(why, 'Dropping audit events'));
  let isOpen = true;
  return {
    ...auditor(policy, (line) => isOpen && ((logPath === '-' && stdout) || write)(line)),
    async close() {
      isOpen = false;
      await flushed();
      if (logPath !== '-') fs.closeSync(descriptor);
    },
  };
}
