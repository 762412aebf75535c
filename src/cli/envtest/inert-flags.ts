import type { InertFlags } from './flags.ts';

const atAnyValue = (names: string): InertFlags =>
  Object.fromEntries(
    names
      .trim()
      .split(/\s+/)
      .map((name) => [name, 'any']),
  );

const ON = ['true'];
const OFF = ['false'];
const ZERO = ['0', '0s'];

/** They concern logs, caches, monitoring and members that are not there. */
export const INERT_FOR_ETCD: InertFlags = {
  ...atAnyValue(`
    name advertise-client-urls listen-peer-urls initial-advertise-peer-urls initial-cluster initial-cluster-token wal-dir
    heartbeat-interval election-timeout snapshot-count max-snapshots max-wals
    log-level log-outputs log-format logger enable-pprof metrics
    watch-progress-notify-interval experimental-watch-progress-notify-interval`),
  'initial-cluster-state': ['new'],
  'max-request-bytes': ['1572864'],
};

/** The same, and those at the value that describes what Coracle does. */
export const INERT_FOR_API_SERVER: InertFlags = {
  ...atAnyValue(`
    v vmodule logging-format log-flush-frequency profiling contention-profiling
    watch-cache watch-cache-sizes default-watch-cache-size storage-media-type lease-reuse-duration-seconds
    etcd-count-metric-poll-period etcd-db-metric-poll-interval etcd-healthcheck-timeout etcd-readycheck-timeout
    storage-initialization-timeout livez-grace-period shutdown-send-retry-after shutdown-watch-termination-grace-period
    http2-max-streams-per-connection permit-address-sharing enable-aggregator-routing
    kubelet-timeout
    audit-log-maxage audit-log-maxbackup audit-log-compress audit-log-batch-buffer-size audit-log-batch-max-size
    audit-log-batch-max-wait`),
  'audit-log-format': ['json'],
  'audit-log-maxsize': ['0'],
  'audit-log-mode': ['blocking', 'batch'],
  'audit-log-version': ['audit.k8s.io/v1'],
  'default-not-ready-toleration-seconds': ['300'],
  'default-unreachable-toleration-seconds': ['300'],
  'delete-collection-workers': ['1'],
  'disable-http2-serving': OFF,
  'enable-garbage-collector': ON,
  'enable-logs-handler': OFF,
  'enable-priority-and-fairness': ON,
  'etcd-compaction-interval': ['5m', '5m0s'],
  'etcd-prefix': ['/registry'],
  'event-ttl': ['1h', '1h0m0s', '60m'],
  'goaway-chance': ['0'],
  'kubelet-preferred-address-types': ['InternalIP', 'InternalIP,ExternalIP,Hostname', 'InternalIP,Hostname,ExternalIP'],
  'kubernetes-service-node-port': ['0'],
  'min-request-timeout': ['1800'],
  'request-timeout': ['1m', '1m0s', '60s'],
  'service-account-extend-token-expiration': ON,
  'service-account-lookup': ON,
  'shutdown-delay-duration': ZERO,
  'storage-backend': ['etcd3'],
  'tls-min-version': ['VersionTLS12'],
};
