import {
  bursts,
  distinct,
  type Finding,
  type Observation,
  plural,
  seconds,
  spanning,
  startOf,
  totalOf,
} from '../finding.ts';
import { Periods } from '../sorted.ts';

const SHORTEST_STALL_MS = 4500;
/** Leader election's renew deadline, by default. */
const FATAL_MS = 10_000;
const SLOW_DISK = 'The disk under etcd was slow: its own writes (fdatasync) took seconds.';

export const isDiskStall = ({ inferred }: Finding): boolean => inferred.includes(SLOW_DISK);

/** Lines with one audit ID are about one request, in whichever files they are. */
const requestsIn = (run: readonly Observation[]): number =>
  totalOf([...new Map(run.map((each) => [(!each.episode && each.auditId) || each, each])).values()]);

function stallIn(run: Observation[]): Finding | undefined {
  const measured = run.filter(({ isEstimate }) => !isEstimate);
  const all = spanning(run);
  const known = spanning(measured);
  // The estimates count only where the measurements say much less.
  const isMeasured = known.end - known.start > (all.end - all.start) * 0.8;
  const { start, end } = isMeasured ? known : all;
  const leases = distinct(run.map(({ subject }) => subject));
  const isStorage = leases.length > 1 || run.some(({ detail }) => detail === 'etcd');
  if (end - start < SHORTEST_STALL_MS || !isStorage) return undefined;
  const timedOut = distinct(run.map(({ subject, detail }) => (detail === 'timeout' ? subject : undefined)));
  const timeouts = timedOut.length > 0 ? `, and timed out for ${timedOut.length} of them` : '';
  return {
    ...all,
    start,
    end,
    kind: 'storage-stall',
    severity: end - start >= FATAL_MS ? 'critical' : 'warning',
    subjects: leases,
    seen: `For ${seconds(end - start)}, ${leases.length > 0 ? `requests hung for ${plural(leases.length, 'lease')}${timeouts}` : 'requests to etcd hung'}.`,
    inferred: [
      run.some(({ evidence }) => /slow fdatasync|sync duration of/.test(evidence.text))
        ? SLOW_DISK
        : 'Storage stopped answering, most often because the disk under etcd stalled.',
      ...(isMeasured ? [] : ["Its start is worked out from the requests' usual timeouts."]),
    ],
    advice: `Put etcd on a disk of its own or on tmpfs, or give controllers a longer renew deadline. To stage the same stall: coracle fault stall --for ${Math.round((end - start) / 1000)}s`,
  };
}

function slownessIn(run: Observation[]): Finding {
  const longest = run.reduce((most, { ms = 0 }) => Math.max(most, ms), 0);
  const count = requestsIn(run);
  return {
    ...spanning(run),
    kind: 'slow-requests',
    severity: longest >= SHORTEST_STALL_MS || (count >= 10 && longest >= 1000) ? 'warning' : 'info',
    subjects: distinct(run.map(({ subject }) => subject)),
    seen: `${plural(count, 'request')} took over half a second, the longest ${seconds(longest)}.`,
    advice: 'A few are normal on a busy machine. If they grow, look at the disk under etcd and at slow webhooks.',
  };
}

export function storageFindings(observations: readonly Observation[]): Finding[] {
  const stalls = bursts(
    observations.filter(({ type }) => type === 'hang'),
    2000,
  ).flatMap((run) => stallIn(run) ?? []);
  const periods = new Periods(stalls);
  const isInStall = (each: Observation): boolean =>
    periods.findLast(each.time - 2000, each.episode ? startOf(each) + (each.ms ?? 0) : each.time) !== undefined;
  const rest = observations.filter(
    (each) => (each.type === 'slow' || each.type === 'hang') && !each.isEstimate && !isInStall(each),
  );
  return [...stalls, ...bursts(rest, 60_000).map(slownessIn)];
}
