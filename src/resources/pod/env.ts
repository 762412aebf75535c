import type { EnvFromSource, EnvVar } from '../../api/generated/core-v1.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { configKey, dnsSubdomain } from '../../api/validation/formats.ts';
import { ENV_FIELDS, validateFieldRef, validateResourceFieldRef } from './downward-api.ts';

const TOO_MANY_SOURCES = 'may not have more than one field specified at a time';

const variableName: Format = (name) =>
  /^[ -<>-~]*$/.test(name)
    ? []
    : ["a valid environment variable name must consist only of printable ASCII characters other than '='"];

export function validateEnvVar({ name, value, valueFrom }: EnvVar, variable: Check): void {
  variable.field('name').present(name, variableName);
  if (!valueFrom) return;
  const at = variable.field('valueFrom');
  const { fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef } = valueFrom;
  if (fieldRef) validateFieldRef(fieldRef, at.field('fieldRef'), ENV_FIELDS);
  if (resourceFieldRef) validateResourceFieldRef(resourceFieldRef, at.field('resourceFieldRef'), false);
  for (const kind of ['configMapKeyRef', 'secretKeyRef'] as const) {
    const reference = valueFrom[kind];
    if (!reference) continue;
    at.field(`${kind}.name`).format(reference.name, dnsSubdomain);
    at.field(`${kind}.key`).present(reference.key, configKey);
  }
  const sources = [fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef].filter(Boolean).length;
  if (!sources)
    at.invalid('', 'must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`');
  else if (value) at.invalid('', 'may not be specified when `value` is not empty');
  else if (sources > 1) at.invalid('', TOO_MANY_SOURCES);
}

/** Upstream checks these names as it does prefixes, which may end in a dash. */
const sourceName: Format = (name) =>
  dnsSubdomain(name.length > 1 && name.endsWith('-') ? `${name.slice(0, -2)}a` : name);

export function validateEnvFrom(sources: EnvFromSource[], list: Check): void {
  list.each(sources, ({ prefix, configMapRef, secretRef }, at) => {
    if (prefix) at.field('prefix').format(prefix, variableName);
    if (configMapRef) at.field('configMapRef.name').present(configMapRef.name, sourceName);
    if (secretRef) at.field('secretRef.name').present(secretRef.name, sourceName);
    if (!configMapRef && !secretRef) list.invalid('', 'must specify one of: `configMapRef` or `secretRef`');
    if (configMapRef && secretRef) list.invalid('', TOO_MANY_SOURCES);
  });
}
