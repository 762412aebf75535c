import fs from 'node:fs';
import path from 'node:path';
import { isUnsupportedPlugin } from '../../admission/selection.ts';
import { parseCidr } from '../../api/ip.ts';
import { textLog } from '../../base/log.ts';
import { assembleCluster } from '../../cluster/assemble.ts';
import type { Settings } from '../../cluster/settings.ts';
import { interruption, untilAborted } from '../lifetime.ts';
import { complain } from '../output.ts';
import { tuneRuntime } from '../tuning.ts';
import { dataDirOf } from './etcd.ts';
import { Flags } from './flags.ts';

type Auth = NonNullable<Settings['auth']>;

const MODES = ['Node', 'RBAC', 'AlwaysAllow', 'AlwaysDeny'];

const contentOf = (file: string | undefined): string | undefined => file && fs.readFileSync(file, 'utf8');

/** Takes out the values of a flag that we cannot honour, with a warning for each. */
function supported(
  flag: string,
  values: string[] | undefined,
  isSupported: (value: string) => boolean,
): string[] | undefined {
  for (const value of values ?? [])
    if (!isSupported(value)) complain(`warning: --${flag}=${value} is not supported, and has no effect`);
  return values?.filter(isSupported);
}

function authOf(flags: Flags): Auth {
  const modes = supported('authorization-mode', flags.list('authorization-mode'), (mode) => MODES.includes(mode));
  return {
    clientCa: contentOf(flags.text('client-ca-file')),
    serviceAccountIssuers: flags.all('service-account-issuer'),
    serviceAccountSigningKey: contentOf(flags.text('service-account-signing-key-file')),
    serviceAccountKeys: flags.all('service-account-key-file')?.map((file) => fs.readFileSync(file, 'utf8')),
    apiAudiences: flags.list('api-audiences'),
    tokenFile: contentOf(flags.text('token-auth-file')),
    bootstrapTokens: flags.boolean('enable-bootstrap-token-auth') ?? false,
    anonymous: flags.boolean('anonymous-auth'),
    authorizationModes: (modes ?? ['AlwaysAllow']) as Auth['authorizationModes'],
  };
}

/** envtest leaves the serving pair in `--cert-dir` and names it in no flag. */
function servingOf(flags: Flags): Settings['serving'] {
  const folder = flags.text('cert-dir');
  const [cert, key] = [
    ['tls-cert-file', 'apiserver.crt'],
    ['tls-private-key-file', 'apiserver.key'],
  ].map(([flag = '', name = '']) => flags.text(flag) ?? (folder && path.join(folder, name)));
  if (!cert || !key || !fs.existsSync(cert))
    throw new Error(
      'no serving certificate: put apiserver.crt and apiserver.key in --cert-dir, or use --tls-cert-file',
    );
  return { cert: fs.readFileSync(cert, 'utf8'), key: fs.readFileSync(key, 'utf8') };
}

async function settingsOf(flags: Flags): Promise<Settings> {
  const [etcd] = flags.list('etcd-servers') ?? [];
  if (!etcd) throw new Error('--etcd-servers must be specified');
  const serviceCidrs = flags.list('service-cluster-ip-range') ?? ['10.0.0.0/24'];
  if (!serviceCidrs.every(parseCidr)) throw new Error('--service-cluster-ip-range must be one or two CIDRs');
  const [auditPolicyFile, auditLogPath] = [flags.text('audit-policy-file'), flags.text('audit-log-path')];
  if (Boolean(auditPolicyFile) !== Boolean(auditLogPath))
    complain('warning: there is no audit log without both --audit-policy-file and --audit-log-path');
  const controllers = process.env.CORACLE_CONTROLLERS?.split(',')
    .map((name) => name.trim())
    .filter(Boolean);
  const enabled = flags.list('enable-admission-plugins');
  flags.allow('allow-privileged', 'true');
  flags.allow('endpoint-reconciler-type', 'none');
  flags.allow('audit-log-format', 'json');
  flags.allow('audit-log-maxsize', '0');
  return {
    dataDir: await dataDirOf(etcd),
    bind: flags.text('bind-address'),
    port: Number(flags.text('secure-port') ?? 6443),
    serving: servingOf(flags),
    auth: authOf(flags),
    serviceCidrs,
    enableAdmissionPlugins: supported('enable-admission-plugins', enabled, (name) => !isUnsupportedPlugin(name)),
    // Coracle has NodeRestriction on by default, and kube-apiserver does not.
    disableAdmissionPlugins: [
      ...(flags.list('disable-admission-plugins') ?? []),
      ...(enabled?.includes('NodeRestriction') ? [] : ['NodeRestriction']),
    ],
    auditPolicyFile,
    auditLogPath,
    apiOnly: true,
    controllers,
  };
}

/** The stand-in for kube-apiserver. */
export async function runApiServer(args: readonly string[]): Promise<void> {
  const interrupted = interruption(true);
  const flags = new Flags(args);
  const settings = await settingsOf(flags);
  flags.warnOfTheRest();
  const cluster = await assembleCluster({ ...settings, log: textLog((line) => process.stderr.write(line)) });
  tuneRuntime();
  await untilAborted(interrupted);
  await cluster.stop();
}
