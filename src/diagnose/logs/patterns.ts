// The lines that matter, in the words of the programs that write them.
import { parseDuration } from '../../api/time.ts';
import type { Observation } from '../finding.ts';
import { localStamp, monthOf } from './time.ts';
import { webhookReasonIn } from './webhook-reasons.ts';

/** `began` is a time with its year, where the line has one. */
export type Reading = Omit<Observation, 'time' | 'evidence'> & { began?: number; text?: string };

/** The timeouts that leader election and etcd have by default. */
const LEASE_TIMEOUT_MS = 5000;
const ETCD_TIMEOUT_MS = 7000;
const HANG_MS = 2000;

function leaseIn(text: string): string | undefined {
  const [, namespace, name] =
    /\/namespaces\/([-\w.]+)\/leases\/([-\w.:]+)/.exec(text) ??
    /(?:\/leases\/|(?:resource|lease) lock |renew lease |lock"?[=:] ?")([-\w.]+)\/([-\w.]+)/.exec(text) ??
    [];
  return name && `Lease ${namespace}/${name}`;
}

function objectAt(path: string): string | undefined {
  const [, namespace, resource, name] =
    /^\/apis?\/(?:[^/]+\/)?v\w+\/(?:namespaces\/([^/]+)\/)?([^/?]+)\/([^/?]+)/.exec(path) ?? [];
  return name && resource !== 'leases' ? `${resource} ${namespace ? `${namespace}/` : ''}${name}` : undefined;
}

function timed(record: string, ms: number, isStorage: boolean, more?: Partial<Reading>): Reading {
  const subject = leaseIn(record);
  return { type: ms >= HANG_MS && (isStorage || subject) ? 'hang' : 'slow', ms, subject, ...more };
}

function trace(record: string): Reading | undefined {
  const [, day, month = '', year, clock = '', ms] =
    /\((\d\d)-(\w{3})-(\d{4}) ([\d:.]+)\) \(total time: (\d+)ms\)/.exec(record) ?? [];
  const [, operation = ''] = /Trace\[\d+\]: \\?"([^"\\]+)/.exec(record) ?? [];
  // Clients trace their own lists, and a watch or a stream is long by nature.
  if (!ms || /Reflector|DeltaFIFO|iptables/.test(operation) || /verb:(WATCH|CONNECT)/.test(record)) return undefined;
  const began = localStamp(monthOf(month), Number(day), clock, Number(year))?.time;
  const isStorage = operation.includes('etcd3');
  return timed(record, Number(ms), isStorage, {
    began,
    auditId: /audit-id:([-\w]+)/.exec(record)?.[1],
    detail: isStorage ? 'etcd' : undefined,
  });
}

function timeout(record: string): Reading | undefined {
  const subject = leaseIn(record);
  const auditId = /auditID"?[=:]"([-\w]+)/.exec(record)?.[1];
  return subject
    ? { type: 'hang', ms: LEASE_TIMEOUT_MS, isEstimate: true, subject, auditId, detail: 'timeout' }
    : undefined;
}

function etcdDelay(record: string): Reading | undefined {
  const ms =
    parseDuration(/(?:took too long \(|sync duration of |"took": ?")([\d.hmsµ]+)/.exec(record)?.[1] ?? '') ?? 0;
  return ms >= 500 ? timed(record, ms, true, { detail: 'etcd' }) : undefined;
}

function lockError(record: string): Reading | undefined {
  if (/context canceled/.test(record)) return undefined;
  const detail = /connection refused/.test(record)
    ? 'refused'
    : /deadline exceeded|Timeout|timed out|time allotted/.test(record)
      ? 'timeout'
      : undefined;
  return { type: 'lock-error', subject: leaseIn(record), detail };
}

function lost(record: string): Reading | undefined {
  // A program that is asked to stop says the same on its way out.
  if (/after stop sequence|context canceled/.test(record)) return undefined;
  return { type: 'lost', subject: leaseIn(record), detail: /renew lease/.test(record) ? 'renewal' : 'exit' };
}

function webhook(record: string): Reading | undefined {
  const [, name, converted] =
    /calling webhook \\*"([-\w.]+)|conversion webhook for (\S+ Kind=\w+) failed/.exec(record) ?? [];
  return {
    type: 'webhook',
    subject: name ?? converted ?? 'unnamed',
    reason: webhookReasonIn(record),
    detail: /failing open/.test(record) ? 'open' : undefined,
  };
}

/** Other servers have paths such as /api/v1/query. */
const API_URL =
  /https?:\/\/([^/\s"]+)\/(?:(?:apis|version|openapi)\b|api(?:\/v1)?(?![\w/])|api\/v1\/(?:namespaces|nodes|pod|service|endpoints|events|secrets|configmaps|persistentvolume|replicationc|resourcequotas|limitranges|watch))/;

function refused(record: string): Reading | undefined {
  if (record.includes('i/o timeout') && !/dial tcp [^ ]+ i\/o timeout/.test(record)) return undefined;
  const subject =
    API_URL.exec(record)?.[1] ??
    /(?:connection to the server|connect to the server: dial tcp) (\S*\w)/.exec(record)?.[1];
  return subject || record.includes('Unable to connect to the server') ? { type: 'refused', subject } : undefined;
}

function conflict(record: string): Reading | undefined {
  const [, resource, name] = /fulfilled on ([-\w]+)(?:\.[-\w.]*)? \\*"([^"\\]+)/.exec(record) ?? [];
  return name && resource !== 'leases' ? { type: 'conflict', subject: `${resource} ${name}` } : undefined;
}

/** The line itself may hold a Secret, so the evidence is made of its harmless parts. */
function audited(record: string): Reading | undefined {
  const field = (name: string): string => new RegExp(`"${name}":"?([^",}]*)`).exec(record)?.[1] ?? '';
  const verb = field('verb');
  const path = field('requestURI');
  const code = field('code');
  if (verb === 'watch' || /\/(exec|attach|log|portforward|proxy)\b/.test(path)) return undefined;
  const ms = Date.parse(field('stageTimestamp')) - Date.parse(field('requestReceivedTimestamp'));
  const more = {
    auditId: field('auditID'),
    text: `audit ${field('auditID')}: ${verb} ${path} by ${field('username')}, ${code} after ${ms} ms`,
  };
  if (ms >= 500) return timed(path, ms, false, { ...more, detail: code === '504' ? 'timeout' : undefined });
  const subject = (verb === 'update' || verb === 'patch') && objectAt(path);
  return subject ? { type: 'write', subject, ...more } : undefined;
}

function written(record: string): Reading | undefined {
  const subject = objectAt(/URI="([^"]+)/.exec(record)?.[1] ?? '');
  return subject ? { type: 'write', subject } : undefined;
}

/** A record is read by the first of these whose words it has. Lines with none of the words cost almost nothing. */
const PATTERNS: [words: string[], read: (record: string) => Reading | undefined][] = [
  [['"stage":"ResponseComplete"'], audited],
  [['(total time: '], trace],
  [['calling webhook', 'conversion webhook for'], webhook],
  [['ost-timeout activity', 'Timeout or abort while'], timeout],
  [['to renew lease', 'election lost'], lost],
  [['to update lock', 'retrieving resource lock', 'retrieving lease lock'], lockError],
  [['etcdserver: request timed out'], () => ({ type: 'hang', ms: ETCD_TIMEOUT_MS, isEstimate: true, detail: 'etcd' })],
  [['apply request took too long', ') to execute', 'sync duration of', 'slow fdatasync'], etcdDelay],
  [
    [
      'connection refused',
      ' was refused',
      'no route to host',
      'network is unreachable',
      'i/o timeout',
      'TLS handshake timeout',
      'client connection lost',
      'Unable to connect to the server',
    ],
    refused,
  ],
  [['object has been modified'], conflict],
  [['"HTTP" verb="PUT"', '"HTTP" verb="PATCH"', '"HTTP" verb="APPLY"'], written],
];

export const PATTERN_WORDS = PATTERNS.flatMap(([words]) => words);

/** `found` are the words that it has. */
export const readRecord = (record: string, found: readonly string[]): Reading | undefined =>
  found.length > 0 ? PATTERNS.find(([words]) => words.some((word) => found.includes(word)))?.[1](record) : undefined;
