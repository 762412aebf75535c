// The annotations that mean something on a pod. Those for seccomp and AppArmor are older forms of fields.

import type {
  AppArmorProfile,
  PodSpec,
  PodTemplateSpec,
  SeccompProfile,
  Toleration,
} from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { Check } from '../../api/validation/check.ts';
import { deepEqual, isObject, own } from '../../base/json.ts';
import { MIRROR_ANNOTATION } from '../../rules/node-access.ts';
import { validateDescendingPath } from '../volumes/paths.ts';
import { allContainers, eachContainer } from './containers.ts';
import { validateToleration } from './tolerations.ts';

export const POD_SECCOMP = 'seccomp.security.alpha.kubernetes.io/pod';
export const CONTAINER_SECCOMP = 'container.seccomp.security.alpha.kubernetes.io/';
export const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const TOLERATIONS = 'scheduler.alpha.kubernetes.io/tolerations';
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const LOCAL = 'localhost/';

type Annotations = Record<string, string>;

/** The field that an AppArmor annotation stands for. */
export function appArmorProfileOf(annotation: string): AppArmorProfile | undefined {
  if (annotation === 'unconfined') return { type: 'Unconfined' };
  if (annotation === 'runtime/default') return { type: 'RuntimeDefault' };
  return annotation.startsWith(LOCAL)
    ? { type: 'Localhost', localhostProfile: annotation.slice(LOCAL.length) }
    : undefined;
}

const seccompProfileOf = (annotation: string): SeccompProfile | undefined =>
  appArmorProfileOf(annotation === 'docker/default' ? 'runtime/default' : annotation);

function parseTolerations(text: string): Toleration[] | string {
  try {
    const parsed: unknown = JSON.parse(text) ?? [];
    const isToleration = (item: unknown): boolean =>
      isObject(item) && ['key', 'operator', 'value', 'effect'].every((key) => typeof (item[key] ?? '') === 'string');
    return Array.isArray(parsed) && parsed.every(isToleration) ? parsed : 'must be a JSON list of tolerations';
  } catch {
    return 'must be a JSON list of tolerations';
  }
}

export function validatePodAnnotations(annotations: Annotations | undefined, spec: PodSpec, at: Check): void {
  if (!annotations) return;
  const { [MIRROR_ANNOTATION]: mirror, [TOLERATIONS]: tolerations, [DELETION_COST]: cost } = annotations;
  if (mirror !== undefined && !spec.nodeName) {
    at.item(MIRROR_ANNOTATION).invalid(mirror, 'must set spec.nodeName if mirror pod annotation is set');
  }
  if (tolerations) {
    const parsed = parseTolerations(tolerations);
    if (typeof parsed === 'string') at.invalid(TOLERATIONS, parsed);
    else at.field(TOLERATIONS).each(parsed, validateToleration);
  }
  const isCostSound = cost === undefined || (/^(0|-\d+|[1-9]\d*)$/.test(cost) && Number(cost) === (Number(cost) | 0));
  if (!isCostSound && at.release.gates.PodDeletionCost && !at.excuses(DELETION_COST)) {
    at.item(DELETION_COST).invalid(cost, 'must be a 32bit integer');
  }
  const entries = Object.entries(annotations);
  for (const [key, value] of [
    ...entries.filter(([key]) => key === POD_SECCOMP),
    ...entries.filter(([key]) => key.startsWith(CONTAINER_SECCOMP)),
  ]) {
    const profile = seccompProfileOf(value);
    if (profile) validateDescendingPath(profile.localhostProfile ?? '', at.field(key));
    else at.field(key).invalid(value, 'must be a valid seccomp profile');
  }
  const names = new Set(allContainers(spec).map(({ name }) => name));
  for (const [key, value] of entries.filter(([key]) => key.startsWith(APP_ARMOR))) {
    const container = key.slice(APP_ARMOR.length);
    if (!names.has(container)) at.item(key).invalid(container, 'container not found');
    if (value && !appArmorProfileOf(value))
      at.item(key).invalid(value, `invalid AppArmor profile name: ${quote(value)}`);
  }
}

function validateAgreement(
  label: string,
  annotated: SeccompProfile | undefined,
  profile: SeccompProfile,
  at: Check,
): void {
  if (!['Localhost', 'RuntimeDefault', 'Unconfined'].includes(profile.type)) return;
  if (annotated?.type !== profile.type) at.field('type').forbidden(`${label} type in annotation and field must match`);
  else if (profile.type === 'Localhost' && annotated.localhostProfile !== profile.localhostProfile) {
    at.field('localhostProfile').forbidden(`${label} profile in annotation and field must match`);
  }
}

/** Where a profile is given both ways, the two must agree. */
export function validateProfilesAgree({ metadata: { annotations }, spec }: PodTemplateSpec, at: Check): void {
  if (!annotations) return;
  const seccomp = (key: string, profile: SeccompProfile | undefined, holder: Check): void => {
    const annotation = own(annotations, key);
    if (annotation === undefined || !profile) return;
    validateAgreement('seccomp', seccompProfileOf(annotation), profile, holder.field('securityContext.seccompProfile'));
  };
  seccomp(POD_SECCOMP, spec.securityContext?.seccompProfile, at);
  eachContainer(spec, at, ({ name, securityContext }, item) =>
    seccomp(`${CONTAINER_SECCOMP}${name}`, securityContext?.seccompProfile, item),
  );
  if (spec.os?.name === 'windows') return;
  eachContainer(spec, at, ({ name, securityContext }, item) => {
    const annotation = own(annotations, `${APP_ARMOR}${name}`);
    const profile = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
    if (annotation === undefined || !profile) return;
    validateAgreement(
      'apparmor',
      appArmorProfileOf(annotation),
      profile,
      item.field('securityContext.appArmorProfile'),
    );
  });
}

export const appArmorWarning = (root: string, container: string): string =>
  `${root}metadata.annotations[${APP_ARMOR}${container}]: deprecated since v1.30; use the "appArmorProfile" field instead`;

/** Copies a new pod's AppArmor annotations into the fields that replaced them, and returns the warnings. */
export function copyAppArmorAnnotations({ metadata: { annotations }, spec }: PodTemplateSpec): string[] {
  if (!annotations || spec.os?.name === 'windows') return [];
  return allContainers(spec).flatMap((container) => {
    const annotation = own(annotations, `${APP_ARMOR}${container.name}`);
    if (annotation === undefined || container.securityContext?.appArmorProfile) return [];
    const profile = appArmorProfileOf(annotation);
    const name = profile?.localhostProfile;
    if (profile && (name === undefined || (name && name === name.trim() && name.length < 4096))) {
      if (deepEqual(profile, spec.securityContext?.appArmorProfile)) return [];
      container.securityContext = { ...container.securityContext, appArmorProfile: profile };
    }
    return appArmorWarning('', container.name);
  });
}

export function validateAnnotationChanges(annotations: Annotations = {}, old: Annotations = {}, at: Check): void {
  const refuse = (key: string, verb: string): void => {
    if (key.startsWith(APP_ARMOR)) at.item(key).forbidden(`may not ${verb} AppArmor annotations`);
    if (key === MIRROR_ANNOTATION) at.item(key).forbidden(`may not ${verb} mirror pod annotation`);
  };
  for (const key in old) if (own(annotations, key) !== old[key]) refuse(key, 'remove or update');
  for (const key in annotations) if (own(old, key) === undefined) refuse(key, 'add');
}

/** For older kubelets, which read only the annotations. */
export function copyAppArmorFields({ metadata, spec }: PodTemplateSpec): void {
  if (spec.os?.name === 'windows') return;
  for (const { name, securityContext } of allContainers(spec)) {
    const { type, localhostProfile } = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile ?? {};
    const local = localhostProfile === undefined ? undefined : `${LOCAL}${localhostProfile}`;
    const value = own({ Unconfined: 'unconfined', RuntimeDefault: 'runtime/default', Localhost: local }, type ?? '');
    if (value) metadata.annotations = { [`${APP_ARMOR}${name}`]: value, ...metadata.annotations };
  }
}
