import type { Container, EnvFromSource, EnvVar, FileKeySelector, Volume } from '../../api/generated/core-v1.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { configKey, dnsLabel, dnsSubdomain, patternMessage } from '../../api/validation/formats.ts';
import { ENV_FIELDS, validateFieldRef, validateResourceFieldRef } from './downward-api.ts';

const TOO_MANY_SOURCES = 'may not have more than one field specified at a time';

const variableName: Format = (name) =>
  /^[ -<>-~]*$/.test(name)
    ? []
    : ["a valid environment variable name must consist only of printable ASCII characters other than '='"];

const plainName: Format = (name) =>
  /^(?!\.$|\.\.)[-._a-zA-Z][-.\w]*$/.test(name)
    ? []
    : [
        patternMessage(
          "a valid environment variable name must consist of alphabetic characters, digits, '_', '-', or '.', and must not start with a digit",
          '[-._a-zA-Z][-._a-zA-Z0-9]*',
          'my.env-name',
          'MY_ENV.NAME',
          'MyEnvName1',
        ),
      ];

function validateName(name: string, at: Check): void {
  const relaxed = 'RelaxedEnvironmentVariableValidation';
  const isRelaxed = at.release.gates[relaxed] || (plainName(name).length && at.allows(relaxed));
  at.format(name, isRelaxed ? variableName : plainName);
}

function validateFileKey({ key, volumeName, path }: FileKeySelector, at: Check): void {
  at.field('key').present(key, variableName);
  at.field('volumeName').present(volumeName, dnsLabel);
  if (at.field('path').present(path) && path.split('/').includes('..'))
    at.field('path').invalid(path, "must not contain '..'");
}

/** The file that a variable is read from must be in one of the pod's empty directories. */
export function validateEnvFiles({ env }: Container, container: Check, volumes: readonly Volume[] = []): void {
  env?.forEach(({ valueFrom }, index) => {
    const name = valueFrom?.fileKeyRef?.volumeName;
    if (name === undefined) return;
    const at = container.field('env').item(index).field('valueFrom.fileKeyRef.volumeName');
    const volume = volumes.findLast((each) => each.name === name);
    if (!volume) at.notFound(name);
    else if (!volume.emptyDir) at.invalid(name, 'referenced volume must be of type emptyDir');
  });
}

export function validateEnvVar({ name, value, valueFrom }: EnvVar, variable: Check): void {
  const nameAt = variable.field('name');
  if (nameAt.present(name)) validateName(name, nameAt);
  if (!valueFrom) return;
  const at = variable.field('valueFrom');
  const { fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef, fileKeyRef } = valueFrom;
  if (fieldRef) validateFieldRef(fieldRef, at.field('fieldRef'), ENV_FIELDS);
  if (resourceFieldRef) validateResourceFieldRef(resourceFieldRef, at.field('resourceFieldRef'), false);
  for (const kind of ['configMapKeyRef', 'secretKeyRef'] as const) {
    const reference = valueFrom[kind];
    if (!reference) continue;
    at.field(`${kind}.name`).format(reference.name, dnsSubdomain);
    at.field(`${kind}.key`).present(reference.key, configKey);
  }
  if (fileKeyRef) validateFileKey(fileKeyRef, at.field('fileKeyRef'));
  const sources = [fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef, fileKeyRef].filter(Boolean).length;
  if (!sources) {
    const last = at.release.gates.EnvFiles ? ', `secretKeyRef` or `fileKeyRef`' : ' or `secretKeyRef`';
    at.invalid('', `must specify one of: \`fieldRef\`, \`resourceFieldRef\`, \`configMapKeyRef\`${last}`);
  } else if (value) at.invalid('', 'may not be specified when `value` is not empty');
  else if (sources > 1) at.invalid('', TOO_MANY_SOURCES);
}

/** Upstream checks these names as it does prefixes, which may end in a dash. */
const sourceName: Format = (name) =>
  dnsSubdomain(name.length > 1 && name.endsWith('-') ? `${name.slice(0, -2)}a` : name);

export function validateEnvFrom(sources: EnvFromSource[], list: Check): void {
  list.each(sources, ({ prefix, configMapRef, secretRef }, at) => {
    if (prefix) validateName(prefix, at.field('prefix'));
    if (configMapRef) at.field('configMapRef.name').present(configMapRef.name, sourceName);
    if (secretRef) at.field('secretRef.name').present(secretRef.name, sourceName);
    if (!configMapRef && !secretRef) list.invalid('', 'must specify one of: `configMapRef` or `secretRef`');
    if (configMapRef && secretRef) list.invalid('', TOO_MANY_SOURCES);
  });
}
