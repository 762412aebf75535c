import type { NodePool } from '../rules/node-pools.ts';
import type { SimulationRule } from '../runtime/simulated/outcome.ts';
import type { Snapshot } from './cluster.ts';

/** How to start a cluster. */
export interface ClusterOptions {
  /** The release to behave as: `1.32`, `1.33` or `1.34`. The default is that of the data directory or snapshot, or else 1.34. */
  kubernetesVersion?: string;
  /** Feature gates, by upstream's names, such as `{ ImageVolume: true }`. */
  featureGates?: Readonly<Record<string, boolean>>;
  /** Built-in APIs to switch on or off, as with kube-apiserver's `--runtime-config`, such as `{ 'api/beta': true }`. */
  runtimeConfig?: Readonly<Record<string, boolean>>;
  /** How many nodes to run, or their pools. The default is what the data directory or snapshot had, or else 1. */
  nodes?: number | readonly NodePool[];
  /** Run no nodes, scheduler or controllers, as with a bare kube-apiserver. */
  apiOnly?: boolean;
  /**
   * Which controllers run, by upstream's names: `['*', '-job-controller']` is all but one. The default is all, or with
   * `apiOnly` none. `-kube-scheduler` and `-metrics-server` switch those off.
   */
  controllers?: readonly string[];
  /**
   * What runs pods. `simulated`, the default, runs only `images`. With `process`, whoever can create a pod can run any
   * command as the user who started the cluster. `cri` needs root and containerd.
   */
  runtime?: 'simulated' | 'process' | 'cri';
  /** The socket of the `cri` runtime. The default is containerd's usual one. */
  criEndpoint?: string;
  /**
   * The command that stands in for an image's program, such as `{ controller: ['bin/manager'] }`. Containers with these
   * images run as host processes, as the user who started the cluster and with their pod's arguments and environment.
   */
  images?: Readonly<Record<string, readonly string[]>>;
  /** The IP address to serve on. The default is 127.0.0.1, and other machines need another. */
  bind?: string;
  /** What simulated pods do, by image or label. Later rules override earlier ones. With `process` or `cri`, the pods that they match are simulated. */
  simulate?: readonly SimulationRule[];
  /**
   * A snapshot to start from, or the path of one. A path may also hold what `kubectl get -o yaml` printed, which is then
   * served as it is, with no controllers or nodes.
   */
  from?: string | Snapshot;
  /** With the same seed, the same requests give the same uids, generated names, addresses and node ports. */
  seed?: number;
  /** YAML or JSON files, or folders of them, to apply before the cluster counts as ready. */
  manifests?: readonly string[];
  /** Folders to build with the `kustomize` on the PATH, or else `kubectl kustomize`, and apply with the manifests. */
  kustomizations?: readonly string[];
  /** `memory` unless `dataDir` is given. A disk store with no `dataDir` is removed when the cluster stops. */
  store?: 'memory' | 'disk' | 'etcd';
  /** For the `etcd` store: the URLs of its members. */
  etcdServers?: readonly string[];
  /** A PEM file with the authority of etcd's certificates. */
  etcdCafile?: string;
  /** A PEM file with the certificate to show to etcd. */
  etcdCertfile?: string;
  /** A PEM file with that certificate's key. */
  etcdKeyfile?: string;
  /** Where the disk store keeps the cluster. It is created if need be, and kept when the cluster stops. */
  dataDir?: string;
  /** The port to serve on. The default is the data directory's last one if that is free, or else any. */
  port?: number;
  /** Where to write the kubeconfig. The default is a file in the data directory, or a temporary one. */
  kubeconfig?: string;
  /** Admission plugins to run besides the default ones, by upstream's names. */
  enableAdmissionPlugins?: readonly string[];
  /** Admission plugins not to run. */
  disableAdmissionPlugins?: readonly string[];
  /**
   * Where the API server reaches the Services of webhooks and aggregated APIs, such as
   * `{ 'system/webhook': '127.0.0.1:9443' }`. A key may end in `:port` for one port of the Service.
   */
  mapServices?: Readonly<Record<string, string>>;
  /** The Services, as `namespace/name`, whose admission webhooks are not called and count as having allowed the request. */
  allowWebhooks?: readonly string[];
  /** A CSV file of bearer tokens to accept, in the form of kube-apiserver's `--token-auth-file`. */
  tokenAuthFile?: string;
  /** A file with an `audit.k8s.io/v1` Policy. It needs `auditLogPath`. */
  auditPolicyFile?: string;
  /** Where to append audit events, or `-` for standard output. It needs `auditPolicyFile`. */
  auditLogPath?: string;
}
