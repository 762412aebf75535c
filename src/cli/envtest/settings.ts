// What kube-apiserver's flags mean. Files are read here, since another process does the serving.
import fs from 'node:fs';
import path from 'node:path';
import { parseCidr, parseIp } from '../../api/ip.ts';
import { releaseOf } from '../../api/releases/index.ts';
import { readFeatureGates, readRuntimeConfig } from '../../api/releases/switches.ts';
import type { KubernetesVersion } from '../../api/version.ts';
import type { AuthorizationMode, AuthSettings } from '../../auth/settings.ts';
import type { Settings } from '../../cluster/settings.ts';
import type { PortRange } from '../../resources/service/node-ports.ts';
import { type Flags, unsupported } from './flags.ts';
import { INERT_FOR_API_SERVER } from './inert-flags.ts';
import { servingPairOf } from './serving-pair.ts';

const MODES: readonly string[] = ['Node', 'RBAC', 'AlwaysAllow', 'AlwaysDeny'] satisfies AuthorizationMode[];

/** Suites race with their own controllers, and were written to win at upstream's pace: see docs/operators.md. */
const LATENCY_MS = 1;

const contentOf = (file: string | undefined): string | undefined => file && fs.readFileSync(file, 'utf8');

function authOf(flags: Flags): AuthSettings {
  const modes = flags.list('authorization-mode') ?? ['AlwaysAllow'];
  for (const mode of modes) if (!MODES.includes(mode)) throw unsupported(`--authorization-mode=${mode}`);
  return {
    clientCa: contentOf(flags.text('client-ca-file')),
    serviceAccountIssuers: flags.all('service-account-issuer'),
    serviceAccountSigningKey: contentOf(flags.text('service-account-signing-key-file')),
    serviceAccountKeys: flags.all('service-account-key-file')?.map((file) => fs.readFileSync(file, 'utf8')),
    apiAudiences: flags.list('api-audiences'),
    tokenFile: contentOf(flags.text('token-auth-file')),
    bootstrapTokens: flags.boolean('enable-bootstrap-token-auth') ?? false,
    anonymous: flags.boolean('anonymous-auth'),
    authorizationModes: modes as AuthorizationMode[],
  };
}

/** `first-last`, `first+offset`, or one port. */
function nodePortsOf(flags: Flags): PortRange {
  const text = flags.text('service-node-port-range') ?? '30000-32767';
  const [, from, sign, to = from] = /^(\d+)(?:([-+])(\d+))?$/.exec(text.trim()) ?? [];
  const first = Number(from);
  const last = Number(to) + (sign === '+' ? first : 0);
  if (!(first <= last && last <= 65_535))
    throw new Error('--service-node-port-range must be a range of ports, such as 30000-32767');
  return { first, last };
}

function seatsOf(flags: Flags): number {
  const seats = (flags.count('max-requests-inflight') ?? 400) + (flags.count('max-mutating-requests-inflight') ?? 200);
  if (!seats) throw new Error('--max-requests-inflight and --max-mutating-requests-inflight must not both be 0');
  return seats;
}

function endpointsOf(flags: Flags): Pick<Settings, 'advertiseAddress' | 'publishesEndpoints'> {
  const address = flags.text('advertise-address');
  const type = flags.text('endpoint-reconciler-type') ?? 'lease';
  if (address && !parseIp(address)) throw new Error('--advertise-address must be an IP address');
  if (!['lease', 'master-count', 'none'].includes(type))
    throw new Error('--endpoint-reconciler-type must be lease, master-count or none');
  return { advertiseAddress: address === '0.0.0.0' ? undefined : address, publishesEndpoints: type !== 'none' };
}

/** As upstream, it writes no audit log unless it has both a policy and a path. */
function auditOf(flags: Flags): Pick<Settings, 'auditPolicyFile' | 'auditLogPath'> {
  const policy = flags.text('audit-policy-file');
  const log = flags.text('audit-log-path');
  return {
    auditPolicyFile: policy && path.resolve(policy),
    auditLogPath: log && (log === '-' ? log : path.resolve(log)),
  };
}

/** They are tried here too, so that a refusal does not wait for etcd. */
async function switchesOf(flags: Flags, kubernetesVersion: KubernetesVersion): Promise<Settings> {
  const featureGates = readFeatureGates(flags.all('feature-gates') ?? []);
  const runtimeConfig = readRuntimeConfig(flags.all('runtime-config') ?? []);
  await releaseOf(kubernetesVersion, featureGates, runtimeConfig);
  return { kubernetesVersion, featureGates, runtimeConfig };
}

export async function settingsOf(flags: Flags, version: KubernetesVersion): Promise<Settings> {
  const serviceCidrs = flags.list('service-cluster-ip-range') ?? ['10.0.0.0/24'];
  if (!serviceCidrs.every(parseCidr)) throw new Error('--service-cluster-ip-range must be one or two CIDRs');
  const bind = flags.text('bind-address') ?? '127.0.0.1';
  const enabled = flags.list('enable-admission-plugins');
  const settings: Settings = {
    ...(await switchesOf(flags, version)),
    bind,
    port: flags.count('secure-port') ?? 6443,
    serving: await servingPairOf(flags, bind, serviceCidrs),
    auth: authOf(flags),
    serviceCidrs,
    nodePorts: nodePortsOf(flags),
    seats: seatsOf(flags),
    allowPrivileged: flags.boolean('allow-privileged') ?? false,
    enableAdmissionPlugins: enabled,
    // Coracle has NodeRestriction on by default, and kube-apiserver does not.
    disableAdmissionPlugins: [
      ...(flags.list('disable-admission-plugins') ?? []),
      ...(enabled?.includes('NodeRestriction') ? [] : ['NodeRestriction']),
    ],
    ...auditOf(flags),
    ...endpointsOf(flags),
    latencyMs: LATENCY_MS,
    apiOnly: true,
    controllers: process.env.CORACLE_CONTROLLERS?.split(',')
      .map((name) => name.trim())
      .filter(Boolean),
  };
  flags.refuseTheRest({ ...INERT_FOR_API_SERVER, 'emulated-version': [version, `kube=${version}`] });
  return settings;
}
