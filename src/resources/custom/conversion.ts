import { randomUUID } from 'node:crypto';
import type { ConversionReview, CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import { aggregate, quote } from '../../api/go-format.ts';
import type { KubeObject } from '../../api/object.ts';
import { structShape } from '../../api/schema.ts';
import { internalError } from '../../api/status.ts';
import { Check } from '../../api/validation/check.ts';
import { validateAnnotations, validateLabels } from '../../api/validation/metadata.ts';
import { isObject } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { normalize } from '../../codec/normalize.ts';
import type { WebhookCaller } from '../../registry/webhook-caller.ts';

const TIMEOUT_SECONDS = 30;

/** Of the metadata, a webhook may change only labels and annotations. */
function accept(original: KubeObject, answer: unknown, apiVersion: string): KubeObject {
  const converted = (isObject(answer) ? answer : {}) as Partial<KubeObject>;
  const refuse = (why: string): never => {
    throw new Error(`returned invalid object: ${why}`);
  };
  if (converted.apiVersion !== apiVersion)
    refuse(`invalid groupVersion (expected ${apiVersion}, received ${converted.apiVersion ?? ''})`);
  if (converted.kind !== original.kind)
    refuse(`invalid kind (expected ${original.kind}, received ${converted.kind ?? ''})`);
  const metadata = normalize<KubeObject['metadata']>(structShape('meta.v1.ObjectMeta'), converted.metadata);
  for (const [field, label] of [
    ['name', 'name'],
    ['namespace', 'namespace'],
    ['uid', 'UID'],
  ] as const) {
    if (metadata[field] !== original.metadata[field])
      refuse(`must have the same ${label}: ${original.metadata[field] ?? ''} != ${metadata[field] ?? ''}`);
  }
  const { labels, annotations } = metadata;
  const at = new Check();
  validateLabels(labels, at.field('metadata.labels'));
  validateAnnotations(annotations, at.field('metadata.annotation'));
  if (at.causes.length)
    throw new Error(
      `returned invalid metadata: ${aggregate(at.causes.map(({ field, message }) => `${field}: ${message}`))}`,
    );
  return { ...converted, metadata: { ...original.metadata, labels, annotations } };
}

async function ask(
  { spec }: CustomResourceDefinition,
  caller: WebhookCaller,
  objects: readonly KubeObject[],
  desiredAPIVersion: string,
): Promise<unknown[]> {
  const { clientConfig = {}, conversionReviewVersions } = spec.conversion?.webhook ?? {};
  const version = conversionReviewVersions?.find((each) => each === 'v1' || each === 'v1beta1');
  const [apiVersion, uid] = [`apiextensions.k8s.io/${version}`, randomUUID()];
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
  const [first] = objects;
  // Working out ownership converts the empty object that a create starts from.
  const isEmpty = objects.length === 1 && !first?.metadata.name && !first?.metadata.generateName;
  if (definition.spec.conversion?.strategy !== 'Webhook' || isEmpty)
    return objects.map((object) => ({ ...object, apiVersion }));

  const subject = `conversion webhook for ${first?.apiVersion}, Kind=${first?.kind}`;
  const converted = await ask(definition, caller, objects, apiVersion).catch((error) => {
    throw internalError(`${subject} failed: ${messageOf(error)}`);
  });
  if (converted.length !== objects.length)
    throw internalError(`${subject} returned ${converted.length} objects, expected ${objects.length}`);
  try {
    return objects.map((object, index) => accept(object, converted[index], apiVersion));
  } catch (error) {
    throw internalError(`${subject} ${messageOf(error)}`);
  }
}
