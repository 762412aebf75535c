import type { DeviceRequest, ExactDeviceRequest, ResourceClaimSpec } from '../../api/generated/resource-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../api/validation/formats.ts';
import { perObject } from '../../base/lazy.ts';
import type { RequestContext } from '../../registry/resource.ts';
import {
  type SelectorRule,
  selectorRule,
  validateAttributeName,
  validateConfiguration,
  validateDistinct,
  validateList,
} from './vocabulary.ts';

const ADMIN_LABEL = 'resource.kubernetes.io/admin-access';

const alternativesOf = ({ devices }: ResourceClaimSpec): ExactDeviceRequest[] =>
  (devices.requests ?? []).flatMap(({ exactly, firstAvailable = [] }) =>
    exactly ? [exactly, ...firstAvailable] : firstAvailable,
  );

export function defaultTolerations({ tolerations = [] }: Pick<ExactDeviceRequest, 'tolerations'>): void {
  for (const toleration of tolerations) toleration.operator ||= 'Equal';
}

export function defaultClaimSpec(spec: ResourceClaimSpec): void {
  for (const request of alternativesOf(spec)) {
    defaultTolerations(request);
    request.allocationMode ||= 'ExactCount';
    if (request.allocationMode === 'ExactCount') request.count ||= 1;
  }
}

/** `items` are requests or results, of which the first with admin access is reported. */
export async function validateAdminAccess(
  items: readonly ({ adminAccess?: boolean } | undefined)[] | undefined,
  list: Check,
  { client, namespace }: RequestContext,
): Promise<void> {
  const index = items?.findIndex((item) => item?.adminAccess) ?? -1;
  if (index < 0) return;
  const { metadata } = await client.resource('v1', 'Namespace').get({ name: namespace });
  if (metadata.labels?.[ADMIN_LABEL] === 'true') return;
  list
    .item(index)
    .field('adminAccess')
    .forbidden(`admin access to devices requires the \`${ADMIN_LABEL}: true\` label on the containing namespace`);
}

export const validateRequestedAccess = (
  { devices }: ResourceClaimSpec,
  root: Check,
  context: RequestContext,
): Promise<void> =>
  validateAdminAccess(
    devices.requests?.map(({ exactly }) => exactly),
    root.field('spec.devices.requests'),
    context,
  );

/** The names of each request's subrequests. */
const requestsOf = perObject(
  ({ devices }: ResourceClaimSpec) =>
    new Map(
      devices.requests?.map(({ name, firstAvailable }) => [name, new Set(firstAvailable?.map((each) => each.name))]),
    ),
);

export function validateRequestName(reference: string, at: Check, spec: ResourceClaimSpec): void {
  const rule = "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'";
  const parts = reference.split('/');
  if (parts.length <= 2) for (const part of parts) at.format(part, dnsLabel);
  const request = requestsOf(spec).get(parts[0] ?? '');
  const known = parts.length === 1 ? request : parts.length === 2 && request?.has(parts[1] ?? '');
  if (!known) at.invalid(reference, rule);
}

export function validateRequestNames(references: string[] | undefined, list: Check, spec: ResourceClaimSpec): void {
  validateList(references, list, 32, (reference, at) => validateRequestName(reference, at, spec));
  validateDistinct(references, list, (reference) => reference);
}

function validateAlternative(request: ExactDeviceRequest, at: Check, validateSelectors: SelectorRule): void {
  const { allocationMode, count = 0 } = request;
  at.field('deviceClassName').present(request.deviceClassName, dnsSubdomain);
  validateSelectors(request.selectors, at.field('selectors'));
  at.field('allocationMode').oneOf(allocationMode, ['All', 'ExactCount']);
  if (allocationMode === 'All' && count)
    at.field('count').invalid(count, "must not be specified when allocationMode is 'All'");
  if (allocationMode === 'ExactCount' && count <= 0) at.field('count').invalid(count, 'must be greater than zero');
  at.field('tolerations').each(request.tolerations, ({ key, operator, value, effect }, item) => {
    if (key) item.field('key').format(key, qualifiedName);
    if (operator === 'Equal') item.field('value').format(value, labelValue);
    else if (operator !== 'Exists') item.field('operator').notSupported(operator, ['Equal', 'Exists']);
    else if (value) item.field('value').invalid(value, 'must be empty for operator `Exists`');
    if (effect) item.field('effect').oneOf(effect, ['NoExecute', 'NoSchedule']);
  });
}

function validateRequest(
  { name, exactly, firstAvailable }: DeviceRequest,
  at: Check,
  validateSelectors: SelectorRule,
): void {
  at.field('name').format(name, dnsLabel);
  validateList(firstAvailable, at.field('firstAvailable'), 8, (alternative, item) => {
    item.field('name').format(alternative.name, dnsLabel);
    validateAlternative(alternative, item, validateSelectors);
  });
  validateDistinct(firstAvailable, at.field('firstAvailable'), (each) => each.name, 'name');
  if (exactly) validateAlternative(exactly, at.field('exactly'), validateSelectors);
  const rule = 'exactly one of `exactly` or `firstAvailable` is required';
  if (!exactly && !firstAvailable) at.required(rule);
  if (exactly && firstAvailable) at.invalid(null, `${rule}, but multiple fields are set`);
}

export async function validateClaimSpec(spec: ResourceClaimSpec, within: Check): Promise<void> {
  const { requests, constraints, config } = spec.devices;
  const at = within.field('devices');
  const validateSelectors = await selectorRule(alternativesOf(spec).some(({ selectors }) => selectors));
  validateList(requests, at.field('requests'), 32, (request, item) =>
    validateRequest(request, item, validateSelectors),
  );
  validateDistinct(requests, at.field('requests'), ({ name }) => name, 'name');
  validateList(
    constraints,
    at.field('constraints'),
    32,
    ({ requests: names, matchAttribute, distinctAttribute }, item) => {
      validateRequestNames(names, item.field('requests'), spec);
      const name = matchAttribute ?? distinctAttribute;
      const attribute = item.field(name === matchAttribute ? 'matchAttribute' : 'distinctAttribute');
      if (name !== undefined) validateAttributeName(name, attribute);
      else if (!at.release.gates.DRAConsumableCapacity) attribute.required();
      else
        item.required(
          'exactly one of "matchAttribute" or "distinctAttribute" is required, but multiple fields are set',
        );
      if (name && !name.includes('/')) attribute.invalid(name, 'must include a domain');
    },
  );
  validateList(config, at.field('config'), 32, (configuration, item) => {
    validateRequestNames(configuration.requests, item.field('requests'), spec);
    validateConfiguration(configuration, item);
  });
}
