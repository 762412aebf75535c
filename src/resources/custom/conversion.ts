import { randomUUID } from 'node:crypto';
import type { ConversionReview, CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import { aggregate, quote } from '../../api/go-format.ts';
import type { KubeObject, ObjectMeta } from '../../api/object.ts';
import { structShape } from '../../api/schema.ts';
import { unclassified } from '../../api/status.ts';
import { Check } from '../../api/validation/check.ts';
import { validateAnnotations, validateLabels } from '../../api/validation/metadata.ts';
import { deepEqual, isObject, type JsonObject } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { normalize } from '../../codec/normalize.ts';
import { goType } from '../../merge/go-value.ts';
import { hasNoFields } from '../../merge/structure.ts';
import type { WebhookCaller } from '../../registry/webhook-caller.ts';

const TIMEOUT_SECONDS = 30;
const IDENTITY = [
  ['name', 'name'],
  ['namespace', 'namespace'],
  ['uid', 'UID'],
] as const;

/** The labels or annotations that a webhook returned, which are held to the rules only if it changed them. */
function returnedMap(field: 'labels' | 'annotations', metadata: JsonObject, original: Partial<ObjectMeta>): unknown {
  const refuse = (why: string): never => {
    throw new Error(`returned invalid metadata: ${why}`);
  };
  const map = metadata[field] ?? undefined;
  if (map === undefined) return undefined;
  if (!isObject(map)) return refuse(`invalid metadata.${field} of type ${goType(map)} in converted object`);
  for (const [key, value] of Object.entries(map))
    if (typeof value !== 'string')
      refuse(`metadata.${field}[${key}] must be a string, but is ${goType(value)} in converted object`);
  if (deepEqual(map, original[field])) return map;
  const at = new Check();
  if (field === 'labels') validateLabels(map as Record<string, string>, at.field('metadata.labels'));
  else validateAnnotations(map as Record<string, string>, at.field('metadata.annotation'));
  return at.causes.length ? refuse(aggregate(at.causes.map((cause) => `${cause.field}: ${cause.message}`))) : map;
}

/** Of the metadata, a webhook may change only labels and annotations. Apply also converts objects that have none. */
function accept({ kind, metadata: original = {} }: KubeObject, answer: unknown, apiVersion: string): KubeObject {
  const converted = isObject(answer) ? answer : {};
  const refuse = (why: string): never => {
    throw new Error(`returned invalid object: ${why}`);
  };
  if (converted.apiVersion !== apiVersion)
    refuse(`invalid groupVersion (expected ${apiVersion}, received ${converted.apiVersion ?? ''})`);
  if (converted.kind !== kind) refuse(`invalid kind (expected ${kind}, received ${converted.kind ?? ''})`);
  const { metadata } = converted;
  for (const [field, label] of IDENTITY) {
    const before = original?.[field] ?? '';
    const after = (isObject(metadata) && metadata[field]) || '';
    if (after !== before) refuse(`must have the same ${label}: ${before} != ${after}`);
  }
  if (metadata === undefined) throw new Error('returned invalid metadata: missing metadata in converted object');
  if (!isObject(metadata))
    throw new Error(`returned invalid metadata: invalid metadata of type ${goType(metadata)} in converted object`);
  const labels = returnedMap('labels', metadata, original ?? {});
  const annotations = returnedMap('annotations', metadata, original ?? {});
  return { ...converted, metadata: { ...original, labels, annotations } } as KubeObject;
}

/** Working out ownership converts the object that a create starts from, and what is left when all else is taken out. */
const isBlank = ({ apiVersion: _, kind: __, metadata, ...rest }: KubeObject): boolean =>
  hasNoFields(rest) && hasNoFields({ ...metadata });

async function ask(
  { spec }: CustomResourceDefinition,
  caller: WebhookCaller,
  objects: readonly KubeObject[],
  desiredAPIVersion: string,
): Promise<unknown[]> {
  const { clientConfig = {}, conversionReviewVersions } = spec.conversion?.webhook ?? {};
  const version = conversionReviewVersions?.find((each) => each === 'v1' || each === 'v1beta1');
  const apiVersion = `apiextensions.k8s.io/${version}`;
  const uid = randomUUID();
  const answer = await caller.post(
    clientConfig,
    { kind: 'ConversionReview', apiVersion, request: { uid, desiredAPIVersion, objects } },
    TIMEOUT_SECONDS,
  );
  const { response, ...type } = normalize<ConversionReview>(structShape('apiextensions.v1.ConversionReview'), answer);
  if (version === 'v1' && (type.apiVersion !== apiVersion || type.kind !== 'ConversionReview')) {
    throw new Error(
      `expected webhook response of ${apiVersion}, Kind=ConversionReview, got ${type.apiVersion ?? '/'}, Kind=${type.kind ?? ''}`,
    );
  }
  if (!response) throw new Error('no response provided');
  if (version === 'v1' && response.uid !== uid)
    throw new Error(`expected response.uid=${quote(uid)}, got ${quote(response.uid)}`);
  const { status = '', message } = response.result;
  if (status !== 'Success') throw new Error(message || `response.result.status was '${status}', not 'Success'`);
  return response.convertedObjects ?? [];
}

/** Gives objects another apiVersion. The results are neither pruned nor defaulted. */
export async function convertCustom(
  definition: CustomResourceDefinition,
  caller: WebhookCaller,
  objects: readonly KubeObject[],
  apiVersion: string,
): Promise<KubeObject[]> {
  if (!definition.spec.versions?.some(({ name }) => apiVersion === `${definition.spec.group}/${name}`))
    throw unclassified(`request to convert CR to an invalid group/version: ${apiVersion}`);
  const [first] = objects;
  if (definition.spec.conversion?.strategy !== 'Webhook' || objects.every(isBlank))
    return objects.map((object) => ({ ...object, apiVersion }));

  const subject = `conversion webhook for ${first?.apiVersion}, Kind=${first?.kind}`;
  const converted = await ask(definition, caller, objects, apiVersion).catch((error) => {
    throw unclassified(`${subject} failed: ${messageOf(error)}`);
  });
  // Upstream converts a list's items one at a time, so a webhook need not cope with more.
  if (converted.length !== objects.length && objects.length > 1) {
    const singly: KubeObject[] = [];
    for (const object of objects) singly.push(...(await convertCustom(definition, caller, [object], apiVersion)));
    return singly;
  }
  if (converted.length !== objects.length)
    throw unclassified(`${subject} returned ${converted.length} objects, expected ${objects.length}`);
  try {
    return objects.map((object, index) => accept(object, converted[index], apiVersion));
  } catch (error) {
    throw unclassified(`${subject} ${messageOf(error)}`);
  }
}
