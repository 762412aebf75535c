// The checks of the restricted level, in the order of their findings.
import { BASELINE } from './baseline.ts';
import {
  addedCapabilities,
  distinct,
  finding,
  naming,
  offenders,
  plural,
  quoted,
  type SecurityCheck,
  type Subject,
  uses,
} from './findings.ts';

const VOLUME_FIELDS = [
  'name',
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
];

/** From version 25, Windows pods are excused the checks that make sense only on Linux. */
const onLinux =
  (check: SecurityCheck): SecurityCheck =>
  (pod) =>
    pod.version >= 25 && pod.spec.os?.name === 'windows' ? undefined : check(pod);

/** The containers that have a setting neither of their own nor from the pod. */
const lacking = (pod: Subject, field: 'runAsNonRoot' | 'seccompProfile'): string =>
  pod.spec.securityContext?.[field] ? '' : offenders(pod, (settings) => settings[field] === undefined).who;

/** Each with the version that introduced it. One with the name of a baseline check replaces that. */
export const RESTRICTED: Record<string, readonly [number, SecurityCheck]> = {
  privilegeEscalation: [
    8,
    onLinux((pod) => {
      const { who } = offenders(pod, ({ allowPrivilegeEscalation }) => allowPrivilegeEscalation !== false);
      return finding(
        'allowPrivilegeEscalation != false',
        who && `${who} must set securityContext.allowPrivilegeEscalation=false`,
      );
    }),
  ],
  capabilities: [
    22,
    onLinux((pod) => {
      const { who } = offenders(pod, ({ capabilities }) => !capabilities?.drop?.includes('ALL'));
      const faults = [
        who && `${who} must set securityContext.capabilities.drop=["ALL"]`,
        addedCapabilities(pod, ['NET_BIND_SERVICE']),
      ];
      return finding('unrestricted capabilities', faults.filter(Boolean).join('; '));
    }),
  ],
  volumes: [
    0,
    ({ spec: { volumes = [] } }) => {
      const typesOf = (volume: object): string[] =>
        Object.keys(volume).filter((field) => !VOLUME_FIELDS.includes(field));
      const faulty = volumes.filter((volume) => typesOf(volume).length);
      const types = distinct(volumes.flatMap(typesOf));
      return finding(
        'restricted volume types',
        types.length &&
          `${naming('volume', faulty)} ${uses(faulty)} ${plural('restricted volume type', types)} ${quoted(types)}`,
      );
    },
  ],
  runAsNonRoot: [
    0,
    (pod) => {
      const { who } = offenders(pod, ({ runAsNonRoot }) => runAsNonRoot === false, true);
      const silent = lacking(pod, 'runAsNonRoot');
      return finding(
        'runAsNonRoot != true',
        who
          ? `${who} must not set securityContext.runAsNonRoot=false`
          : silent && `pod or ${silent} must set securityContext.runAsNonRoot=true`,
      );
    },
  ],
  runAsUser: [
    23,
    (pod) => {
      const { who } = offenders(pod, ({ runAsUser }) => runAsUser === 0, true);
      return finding('runAsUser=0', who && `${who} must not set runAsUser=0`);
    },
  ],
  seccomp: [
    19,
    onLinux((pod) => {
      const silent = lacking(pod, 'seccompProfile');
      const advice = `pod or ${silent} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"`;
      return BASELINE.seccomp?.(pod) ?? finding('seccompProfile', silent && advice);
    }),
  ],
};
