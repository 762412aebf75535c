import { anywhere, childrenOf, type Schema } from '../../api/crd-schema.ts';
import type {
  CustomResourceConversion,
  CustomResourceDefinition,
  CustomResourceDefinitionNames,
  CustomResourceDefinitionSpec,
  CustomResourceDefinitionVersion,
} from '../../api/generated/apiextensions-v1.ts';
import { byteLength, quote } from '../../api/go-format.ts';
import { goValue } from '../../api/go-value.ts';
import type { Release } from '../../api/release.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { dns1035Label, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate } from '../../api/validation/metadata.ts';
import { own } from '../../base/json.ts';
import type { TaskContext } from '../../registry/tasks/task.ts';
import { kindProblem } from '../custom/embedded.ts';
import { formatTest } from '../custom/string-formats.ts';
import { validateWebhookClientConfig } from '../webhook-config.ts';
import { caBundleProblem } from './ca-bundle.ts';
import { APPROVAL, approvalOf, isTrue, MORE_ON_APPROVAL } from './conditions.ts';
import { splitShared, validateParts } from './version-parts.ts';

const REVIEW_VERSIONS = ['v1', 'v1beta1'];

const joined =
  (format: Format): Format =>
  (value) =>
    format(value).length ? [format(value).join(',')] : [];
const label = joined(dns1035Label);
const schemasOf = ({ versions }: CustomResourceDefinitionSpec): Schema[] =>
  (versions ?? []).flatMap(({ schema }) => schema?.openAPIV3Schema ?? []);

function validateNames(names: CustomResourceDefinitionNames, at: Check): void {
  for (const field of ['plural', 'singular'] as const) if (names[field]) at.field(field).format(names[field], label);
  for (const field of ['kind', 'listKind'] as const) {
    const problem = names[field] && kindProblem(names[field]);
    if (problem) at.field(field).invalid(names[field], problem);
  }
  at.field('shortNames').each(names.shortNames, (name, item) => item.format(name, label));
  if (names.kind && names.kind === names.listKind)
    at.field('listKind').invalid(names.listKind, 'kind and listKind may not be the same');
  at.field('categories').each(names.categories, (name, item) => item.format(name, label));
}

function validateDeprecation(
  { deprecated, deprecationWarning: text }: CustomResourceDefinitionVersion,
  at: Check,
): void {
  if (text === undefined) return;
  if (!deprecated) {
    at.invalid(text, 'can only be set for deprecated versions');
    return;
  }
  if (byteLength(text) > 256) at.invalid(text, 'must be <= 256 characters long');
  if (!text) at.invalid(text, 'must not be an empty string');
  const odd = text.search(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u);
  if (odd >= 0)
    at.invalid(
      text,
      `must only contain printable UTF-8 characters; non-printable character found at index ${byteLength(text.slice(0, odd))}`,
    );
}

function validateConversion({ strategy, webhook }: CustomResourceConversion, at: Check): void {
  if (at.field('strategy').present(strategy)) at.field('strategy').oneOf(strategy, ['None', 'Webhook']);
  const config = at.field('webhookClientConfig');
  const list = at.field('conversionReviewVersions');
  const versions = webhook?.conversionReviewVersions;
  if (strategy !== 'Webhook') {
    if (webhook?.clientConfig) config.forbidden('should not be set when strategy is not set to Webhook');
    if (versions) list.forbidden('should not be set when strategy is not set to Webhook');
    return;
  }
  if (webhook?.clientConfig) validateWebhookClientConfig(webhook.clientConfig, config);
  else config.required('required when strategy is set to Webhook');
  if (!versions) list.required();
  const seen = new Set<string>();
  list.each(versions, (version, item) => {
    if (seen.has(version)) item.invalid(version, 'duplicate version');
    else item.format(version, dns1035Label);
    seen.add(version);
  });
  if (versions && !versions.some((version) => REVIEW_VERSIONS.includes(version)))
    list.invalid(versions, `must include at least one of ${REVIEW_VERSIONS.join(', ')}`);
}

async function validateSpec(spec: CustomResourceDefinitionSpec, at: Check, context: TaskContext): Promise<void> {
  const { group, scope, names, conversion, preserveUnknownFields } = spec;
  const versions = spec.versions ?? [];
  const { shared, own: separate } = splitShared(versions);
  at.field('group').present(group, (value) =>
    dnsSubdomain(value).length || value.includes('.')
      ? joined(dnsSubdomain)(value)
      : ['should be a domain with at least one dot'],
  );
  if (at.field('scope').present(scope)) at.field('scope').oneOf(scope, ['Cluster', 'Namespaced']);
  at.field('versions').each(
    versions,
    ({ schema }, item) => schema?.openAPIV3Schema || item.field('schema.openAPIV3Schema').required(),
  );
  if (preserveUnknownFields && schemasOf(spec).some((root) => anywhere(root, (node) => node.default !== undefined))) {
    at.field('preserveUnknownFields').invalid(true, 'must be false in order to use defaults in the schema');
  }

  for (const [index, version] of separate.entries()) {
    const item = at.field('versions').item(index);
    const { subresources, schema } = versions[index] ?? version;
    item.field('name').format(version.name, label);
    validateDeprecation(version, item.field('deprecationWarning'));
    await validateParts(
      version,
      item,
      {
        schemaField: 'schema',
        hasStatus: Boolean(subresources?.status),
        schema: schema?.openAPIV3Schema,
      },
      context,
    );
  }
  const refuseVersions = (rule: string): void =>
    at
      .field('versions')
      .invalid(versions.length ? goValue('apiextensions.v1.CustomResourceDefinitionVersion', separate) : null, rule);
  if (new Set(versions.map(({ name }) => name)).size < versions.length)
    refuseVersions('must contain unique version names');
  if (versions.filter(({ storage }) => storage).length !== 1)
    refuseVersions('must have exactly one version marked as storage version');
  if (versions[0]?.name) at.field('version').format(versions[0].name, label);

  for (const field of ['plural', 'singular', 'kind', 'listKind'] as const)
    at.field(`names.${field}`).present(names[field]);
  validateNames(names, at.field('names'));
  const hasStatus = versions.some(({ subresources }) => subresources?.status);
  await validateParts(shared, at, { schemaField: 'validation', hasStatus, schema: schemasOf(spec)[0] }, context);
  if (preserveUnknownFields && conversion?.strategy !== 'None') {
    at.field('conversion.strategy').invalid(conversion?.strategy, 'must be None if spec.preserveUnknownFields is true');
  }
  if (conversion) validateConversion(conversion, at.field('conversion'));
}

function validateStoredVersions({ spec, status }: CustomResourceDefinition, at: Check): void {
  const stored = status.storedVersions;
  if (!stored) {
    at.invalid(null, 'must have at least one stored version');
    return;
  }
  const storedNames = new Set(stored);
  const names = new Set<string>();
  for (const { name, storage } of spec.versions ?? []) {
    if (storage && (!storedNames.has(name) || names.has(name)))
      at.invalid(stored, `must have the storage version ${name}`);
    names.add(name);
  }
  at.each(stored, (version, item) => {
    if (names.has(version)) return;
    const rule = `must remain in spec.versions until a storage migration ensures no data remains persisted in ${version} and removes ${version} from status.storedVersions`;
    item.invalid(version, `missing from spec.versions; ${version} was previously a storage version, and ${rule}`);
  });
}

function validateApproval(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  root: Check,
): void {
  const approval = approvalOf(definition);
  const at = root.field('metadata.annotations').item(APPROVAL);
  if (old && approvalOf(old) === approval) return;
  const rule = `protected groups must have approval annotation ${quote(APPROVAL)}`;
  if (approval === 'missing') at.required(`${rule}, ${MORE_ON_APPROVAL}`);
  if (approval === 'invalid') {
    at.invalid(
      own(definition.metadata.annotations, APPROVAL),
      `${rule} with either a URL or a reason starting with "unapproved", ${MORE_ON_APPROVAL}`,
    );
  }
}

export function validateStatus({ status }: CustomResourceDefinition, at: Check): void {
  validateNames(status.acceptedNames, at.field('status.acceptedNames'));
}

export async function validateDefinition(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  at: Check,
  context: TaskContext,
): Promise<void> {
  const { metadata, spec } = definition;
  const required = `${spec.names.plural}.${spec.group}`;
  const nameFormat: Format = (name) => [
    ...dnsSubdomain(name),
    ...(name === required ? [] : ['must be spec.names.plural+"."+spec.group']),
  ];
  if (old) validateCommonMetadataUpdate(metadata, old.metadata, at);
  else validateCommonMetadata(metadata, at, nameFormat, false);
  await validateSpec(spec, at.field('spec'), context);
  if (old && isTrue(old, 'Established')) {
    const unreadable = !caBundleProblem(old) && caBundleProblem(definition);
    if (unreadable)
      at.field('spec.conversion.webhookClientConfig.caBundle').invalid(
        spec.conversion?.webhook?.clientConfig?.caBundle,
        `unable to load root certificates: ${unreadable}`,
      );
    at.field('spec.scope').immutable(spec.scope, old.spec.scope);
    at.field('spec.names.kind').immutable(spec.names.kind, old.spec.names.kind);
  }
  if (old) {
    at.field('spec.group').immutable(spec.group, old.spec.group);
    at.field('spec.names.plural').immutable(spec.names.plural, old.spec.names.plural);
  }
  validateStatus(definition, at);
  validateStoredVersions(definition, at.field('status.storedVersions'));
  validateApproval(definition, old, at);
  if (spec.preserveUnknownFields && !old?.spec.preserveUnknownFields) {
    at.field('spec.preserveUnknownFields').invalid(
      true,
      'cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead',
    );
  }
}

function unknownFormats({ spec }: CustomResourceDefinition): Set<string> {
  const found = new Set<string>();
  const visit = (schema: Schema): void => {
    if (schema.type === 'string' && schema.format && !formatTest(schema.format)) found.add(schema.format);
    for (const child of childrenOf(schema)) visit(child);
  };
  for (const root of schemasOf(spec)) visit(root);
  return found;
}

export function formatWarnings(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  { has }: Release,
): string[] {
  if (!has.unknownFormatWarnings) return [];
  const earlier = old && unknownFormats(old);
  return [...unknownFormats(definition)]
    .filter((format) => !earlier?.has(format))
    .map((format) => `unrecognized format ${quote(format)}`);
}
