// The checks of the baseline level, in the order of their findings.
import { own } from '../../base/json.ts';
import {
  addedCapabilities,
  CONFINED,
  distinct,
  finding,
  naming,
  offenders,
  plural,
  quoted,
  type SecurityCheck,
  type Subject,
  showAnnotations,
  unless,
  uses,
} from './findings.ts';

const CAPABILITIES = [
  'AUDIT_WRITE',
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'MKNOD',
  'NET_BIND_SERVICE',
  'SETFCAP',
  'SETGID',
  'SETPCAP',
  'SETUID',
  'SYS_CHROOT',
];

/** Each with the version that first allowed it. */
const SYSCTLS: Record<string, number> = {
  'kernel.shm_rmid_forced': 0,
  'net.ipv4.ip_local_port_range': 0,
  'net.ipv4.tcp_syncookies': 0,
  'net.ipv4.ping_group_range': 0,
  'net.ipv4.ip_unprivileged_port_start': 0,
  'net.ipv4.ip_local_reserved_ports': 27,
  'net.ipv4.tcp_keepalive_time': 29,
  'net.ipv4.tcp_fin_timeout': 29,
  'net.ipv4.tcp_keepalive_intvl': 29,
  'net.ipv4.tcp_keepalive_probes': 29,
  'net.ipv4.tcp_rmem': 32,
  'net.ipv4.tcp_wmem': 32,
};
const SELINUX_TYPES: Record<string, number> = {
  container_t: 0,
  container_init_t: 0,
  container_kvm_t: 0,
  container_engine_t: 31,
};

const allows = (table: Record<string, number>, name: string, version: number): boolean => {
  const since = own(table, name);
  return since !== undefined && since <= version;
};

/** Such as `container "a" uses hostPort 80`. */
function usage(
  { containers }: Subject,
  noun: string,
  valuesOf: (container: Subject['containers'][number]) => string[],
): string {
  const users = containers.filter((each) => valuesOf(each).length);
  const values = distinct(containers.flatMap(valuesOf));
  return values.length
    ? `${naming('container', users)} ${uses(users)} ${plural(noun, values)} ${values.join(', ')}`
    : '';
}

const profileAnnotations = ({ metadata }: Subject, concerns: (key: string) => boolean, allowed: string[]): string[] =>
  showAnnotations(
    Object.entries(metadata.annotations ?? {}).filter(
      ([key, value]) => concerns(key) && !allowed.includes(value) && !value.startsWith('localhost/'),
    ),
  );

export const BASELINE: Record<string, SecurityCheck> = {
  appArmor(pod) {
    const { who, values } = offenders(pod, ({ appArmorProfile }) => unless(appArmorProfile?.type, CONFINED), true);
    const annotations = profileAnnotations(
      pod,
      (key) => key.startsWith('container.apparmor.security.beta.kubernetes.io/'),
      ['', 'runtime/default'],
    );
    const parties = [who, annotations.length && plural('annotation', annotations)].filter(Boolean);
    const all = [...values, ...annotations];
    return finding(
      plural('forbidden AppArmor profile', all),
      all.length && `${parties.join(' and ')} must not set AppArmor profile type to ${quoted(all)}`,
    );
  },
  capabilities: (pod) => finding('non-default capabilities', addedCapabilities(pod, CAPABILITIES)),
  hostNamespaces: ({ spec }) =>
    finding(
      'host namespaces',
      (['hostNetwork', 'hostPID', 'hostIPC'] as const)
        .flatMap((field) => (spec[field] ? [`${field}=true`] : []))
        .join(', '),
    ),
  volumes: ({ spec: { volumes = [] } }) =>
    finding(
      'hostPath volumes',
      naming(
        'volume',
        volumes.filter(({ hostPath }) => hostPath),
      ),
    ),
  hostPorts: (pod) =>
    finding(
      'hostPort',
      usage(pod, 'hostPort', ({ ports = [] }) => ports.flatMap(({ hostPort }) => (hostPort ? [String(hostPort)] : []))),
    ),
  handlerHosts: (pod) =>
    finding(
      'probe or lifecycle host',
      pod.version >= 34 &&
        usage(pod, 'probe or lifecycle host', ({ livenessProbe, readinessProbe, startupProbe, lifecycle }) =>
          [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop]
            .flatMap((handler) => [handler?.httpGet?.host, handler?.tcpSocket?.host])
            .flatMap((host) => (host ? [`"${host}"`] : [])),
        ),
    ),
  privileged(pod) {
    const { who } = offenders(pod, ({ privileged }) => privileged === true);
    return finding('privileged', who && `${who} must not set securityContext.privileged=true`);
  },
  procMount(pod) {
    const { who, values } = offenders(pod, ({ procMount }) => unless(procMount, ['Default']));
    return finding('procMount', who && `${who} must not set securityContext.procMount to ${quoted(values)}`);
  },
  seLinux(pod) {
    const faulty = (field: 'type' | 'user' | 'role', value: string | undefined): value is string =>
      Boolean(value && (field !== 'type' || !allows(SELINUX_TYPES, value, pod.version)));
    const found = (...fields: ('type' | 'user' | 'role')[]) =>
      offenders(
        pod,
        ({ seLinuxOptions: options = {} }) =>
          fields.flatMap((field) => (faulty(field, options[field]) ? [options[field] ?? ''] : [])),
        true,
      );
    const { who } = found('type', 'user', 'role');
    if (!who) return undefined;
    const types = found('type').values;
    const others = (['user', 'role'] as const)
      .filter((field) => found(field).who)
      .map((field) => `${field} may not be set`);
    const faults = [...(types.length ? [`${plural('type', types)} ${quoted(types)}`] : []), ...others];
    return finding('seLinuxOptions', `${who} set forbidden securityContext.seLinuxOptions: ${faults.join('; ')}`);
  },
  seccomp(pod) {
    if (pod.version >= 19) {
      const { who, values } = offenders(pod, ({ seccompProfile }) => unless(seccompProfile?.type, CONFINED), true);
      return finding(
        'seccompProfile',
        who && `${who} must not set securityContext.seccompProfile.type to ${quoted(values)}`,
      );
    }
    const keys = [
      'seccomp.security.alpha.kubernetes.io/pod',
      ...pod.containers.map(({ name }) => `container.seccomp.security.alpha.kubernetes.io/${name}`),
    ];
    const annotations = profileAnnotations(pod, (key) => keys.includes(key), ['runtime/default', 'docker/default']);
    return finding(
      'seccompProfile',
      annotations.length && `forbidden ${plural('annotation', annotations)} ${annotations.join(', ')}`,
    );
  },
  sysctls: ({ spec, version }) =>
    finding(
      'forbidden sysctls',
      (spec.securityContext?.sysctls ?? [])
        .flatMap(({ name }) => (allows(SYSCTLS, name, version) ? [] : [name]))
        .join(', '),
    ),
  hostProcess(pod) {
    const { who } = offenders(pod, ({ windowsOptions }) => windowsOptions?.hostProcess === true, true);
    return finding('hostProcess', who && `${who} must not set securityContext.windowsOptions.hostProcess=true`);
  },
};
