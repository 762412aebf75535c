// etcd, and the SQL store of k3s. Requests that hung are timed in ../patterns.ts.
import { parseDuration } from '../../../api/time.ts';
import { captured, ifPassing, type Signature, says } from './signature.ts';

const FAST_DISK = 'Put etcd on a fast disk of its own, and see that it has enough CPU.';

const UNREACHABLE = {
  seen: 'etcd could not be reached',
  advice: "Check that etcd runs, and read its log. Then check the API server's --etcd-servers.",
};

export const DATASTORE: Signature[] = [
  {
    kind: 'etcd-full',
    severity: 'critical',
    words: [
      'database space exceeded',
      'alarm raised',
      'alarm NOSPACE',
      'alarm:NOSPACE',
      'ALARM NOSPACE',
      'exceeded backend quota',
      'etcdserver: no space',
    ],
    read: says(
      "etcd's database reached its quota (the NOSPACE alarm), so it refuses every write",
      'Run etcdctl compact, defrag and then alarm disarm. Find what filled it, and raise --quota-backend-bytes if it is needed.',
      /space exceeded|NOSPACE|no space|backend quota/,
    ),
  },
  {
    kind: 'etcd-corrupt',
    severity: 'critical',
    words: [
      'alarm raised',
      'alarm:CORRUPT',
      'etcdserver: corrupt cluster',
      'walpb: crc mismatch',
      'database disk image is malformed',
      'failed to recover v3 backend from snapshot',
    ],
    read: says(
      "The datastore's files are corrupt",
      'Replace the member if the others are sound. Otherwise restore a snapshot.',
      /CORRUPT|corrupt cluster|crc mismatch|malformed|failed to recover/,
    ),
  },
  {
    kind: 'etcd-no-leader',
    severity: 'critical',
    words: [
      'etcdserver: no leader',
      'no leader at term',
      'RAFT NO LEADER',
      'failed to publish local member',
      'etcdserver: leader changed',
      ' lost leader ',
    ],
    // One election, as when a member restarts, is how etcd is meant to work.
    isMinor: ({ lines, lastedMs, hasPassed }) => hasPassed && lines < 10 && lastedMs < 10_000,
    read: (line) => ({
      key: 'leader',
      advice:
        'Check that most members are up and reach each other on port 2380 (etcdctl endpoint status --cluster), and that their disks keep up.',
      ...(/leader changed|lost leader/.test(line)
        ? { seen: "etcd's leader changed", severity: 'warning', isVague: true }
        : { seen: 'etcd had no leader, so it could not answer' }),
    }),
  },
  {
    kind: 'etcd-slow-disk',
    severity: 'warning',
    words: [
      'slow fdatasync',
      'sync duration of',
      'failed to send out heartbeat on time',
      'server is likely overloaded',
    ],
    isMinor: ({ lines, longestMs }) => lines < 3 && longestMs < 2000,
    read: (line) => ({
      seen: "etcd's disk was too slow for it",
      advice: FAST_DISK,
      ms: parseDuration(captured(/(?:sync duration of |"took": ?")([\d.hmsµ]+)/, line) ?? ''),
    }),
  },
  {
    kind: 'clock-skew',
    severity: 'warning',
    words: ['prober found high clock drift', 'the clock difference against peer'],
    read: says("The clocks of etcd's members differ by over a second", 'Run NTP on every control plane machine.'),
  },
  {
    kind: 'etcd-unreachable',
    severity: 'critical',
    words: [
      'createTransport failed to connect',
      'retrying of unary invoker failed',
      'Failed to test data store connection',
      'prober detected unhealthy status',
      'failed to reach the peer',
    ],
    isMinor: ifPassing,
    read(line) {
      if (!/connection refused|no route to host|i\/o timeout/.test(line)) return undefined;
      if (/prober|the peer/.test(line))
        return {
          seen: 'A member of etcd could not reach another',
          advice: 'Start that member or remove it, and check the network on port 2380.',
          severity: 'warning',
        };
      return /:2379|etcd|kine|data store/.test(line) ? UNREACHABLE : undefined;
    },
  },
  {
    kind: 'etcd-unreachable',
    severity: 'critical',
    words: ['error creating storage factory', 'Unable to create storage backend', '[-]etcd failed'],
    isSymptom: true,
    read: (line) => ({ ...UNREACHABLE, isMinor: line.includes('[-]etcd failed') ? ifPassing : undefined }),
  },
  {
    kind: 'etcd-wrong-member',
    severity: 'critical',
    words: ['cluster ID mismatch', 'permanently removed from the cluster', 'has already been bootstrapped'],
    read: says(
      "A member of etcd has data that does not belong to its peers' cluster",
      'Remove it with etcdctl member remove, empty its data directory, and add it again.',
    ),
  },
  {
    kind: 'encryption-key-missing',
    severity: 'critical',
    words: ['no matching prefix found', 'identity transformer tried to read encrypted data'],
    read: says(
      'The API server could not decrypt what is stored',
      'Put the key that wrote it back into --encryption-provider-config, on every API server.',
    ),
  },
  {
    kind: 'datastore-unreachable',
    severity: 'critical',
    words: [
      'creating storage endpoint',
      'building kine',
      'error while range on',
      'error in txn',
      'ailed to ping database',
    ],
    read: says(
      "k3s's SQL database could not be reached, or would not take the connection",
      'Check that it runs and has connections to spare, and the address and login in --datastore-endpoint.',
      /dial tcp|too many (?:clients|connections)|bad connection|invalid connection|authentication failed|access denied/i,
    ),
  },
  {
    kind: 'datastore-slow',
    severity: 'warning',
    words: ['Slow SQL (', 'Slow SQL: '],
    isMinor: ({ lines, longestMs }) => lines < 5 && longestMs < 3000,
    read: (line) => ({
      seen: "Queries to k3s's SQL store were slow",
      advice:
        'Put the database on a faster disk, and check that compaction succeeds. A busy cluster needs embedded etcd (--cluster-init).',
      ms: parseDuration(captured(/(?:total time: |duration="?)([\d.hmsµ]+)/, line) ?? ''),
    }),
  },
  {
    kind: 'datastore-locked',
    severity: 'warning',
    words: ['database is locked'],
    read: (line) =>
      /kine|[Cc]ompact|rpc error|apiserver|lease|etcd|error in txn|error while (?:range|list)|\/registry\//.test(line)
        ? {
            seen: "k3s's SQLite database was locked, so requests or compactions failed",
            advice:
              'SQLite has one writer at a time. Write less, use a faster disk, or move to embedded etcd (--cluster-init).',
          }
        : { seen: 'A SQLite database was locked', advice: 'Find what else writes to it, or put it on a faster disk.' },
  },
];
