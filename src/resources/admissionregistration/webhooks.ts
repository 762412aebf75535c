import type { MutatingWebhook, MutatingWebhookConfiguration } from '../../api/generated/admissionregistration-v1.ts';
import { isIdentical, sentEmpty } from '../../api/sent-empty.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { dns1035Label, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateLabelSelector } from '../../api/validation/metadata.ts';
import { type BuiltIn, defineResource } from '../../registry/resource.ts';
import type { TaskContext } from '../../registry/tasks/task.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { raiseGeneration } from '../generation.ts';
import { defaultWebhookClientConfig, validateWebhookClientConfig } from '../webhook-config.ts';
import { validateMatchConditions } from './expressions.ts';
import { defaultMatching, FAILURE_POLICIES, GROUP, joined, MATCH_POLICIES, validateRule } from './rules.ts';

/** A validating configuration is the same but for the reinvocation policy. */
type Configuration = MutatingWebhookConfiguration;

const REVIEW_VERSIONS = ['v1', 'v1beta1'];
const SIDE_EFFECTS = ['None', 'NoneOnDryRun'];

const hookName: Format = (name) => {
  const problems = joined(dnsSubdomain)(name);
  if (problems.length || name.split('.').length > 2) return problems;
  return ['should be a domain with at least three segments separated by dots'];
};

function validateReviewVersions(versions: string[] | null, at: Check): void {
  const known = REVIEW_VERSIONS.join(', ');
  const seen = new Set<string>();
  at.each(versions, (version, item) => {
    if (seen.has(version)) item.invalid(version, 'duplicate version');
    else item.format(version, dns1035Label);
    seen.add(version);
  });
  if (!seen.size) at.required(`must specify one of ${known}`);
  else if (!REVIEW_VERSIONS.some((version) => seen.has(version)))
    at.invalid(versions, `must include at least one of ${known}`);
}

async function validateHook(hook: MutatingWebhook, at: Check, context: TaskContext): Promise<void> {
  const { sideEffects, timeoutSeconds = 0, reinvocationPolicy } = hook;
  at.field('name').present(hook.name, hookName);
  at.field('rules').each(hook.rules, validateRule);
  at.field('failurePolicy').oneOf(hook.failurePolicy, FAILURE_POLICIES);
  at.field('matchPolicy').oneOf(hook.matchPolicy, MATCH_POLICIES);
  if (sideEffects === null) at.field('sideEffects').required(`must specify one of ${SIDE_EFFECTS.join(', ')}`);
  else at.field('sideEffects').oneOf(sideEffects, SIDE_EFFECTS);
  if (timeoutSeconds < 1 || timeoutSeconds > 30) {
    at.field('timeoutSeconds').invalid(timeoutSeconds, 'the timeout value must be between 1 and 30 seconds');
  }
  validateLabelSelector(hook.namespaceSelector, at.field('namespaceSelector'));
  validateLabelSelector(hook.objectSelector, at.field('objectSelector'));
  if (reinvocationPolicy !== undefined) at.field('reinvocationPolicy').oneOf(reinvocationPolicy, ['IfNeeded', 'Never']);
  validateWebhookClientConfig(hook.clientConfig, at.field('clientConfig'));
  await validateMatchConditions(hook.matchConditions, false, at.field('matchConditions'), context);
  validateReviewVersions(hook.admissionReviewVersions, at.field('admissionReviewVersions'));
}

async function validate({ metadata, webhooks = [] }: Configuration, root: Check, context: TaskContext): Promise<void> {
  validateCommonMetadata(metadata, root, dnsSubdomain, false);
  const names = new Set<string>();
  for (const [index, hook] of webhooks.entries()) {
    const at = root.field('webhooks').item(index);
    await validateHook(hook, at, context);
    if (hook.name) at.field('name').unique(hook.name, names);
  }
}

/** Upstream stores an empty `caBundle` as other than none, though JSON shows neither. By request, then by stored object. */
const emptyBundles = new WeakMap<object, string>();

const emptyBundlesOf = ({ webhooks = [] }: Configuration): string =>
  webhooks.flatMap(({ name, clientConfig }) => (sentEmpty(clientConfig, 'caBundle') === '' ? [name] : [])).join();

function configurations(type: 'Mutating' | 'Validating'): BuiltIn<Configuration> {
  return defineResource<Configuration>({
    ...GROUP,
    kind: `${type}WebhookConfiguration`,
    plural: `${type.toLowerCase()}webhookconfigurations`,
    defaults({ webhooks = [] }) {
      for (const hook of webhooks) {
        hook.failurePolicy ??= 'Fail';
        hook.timeoutSeconds ??= 10;
        if (type === 'Mutating') hook.reinvocationPolicy ??= 'Never';
        defaultMatching(hook);
        defaultWebhookClientConfig(hook.clientConfig);
      }
    },
    lacksDefaults: (draft) => Boolean(emptyBundlesOf(draft)),
    prepareCreate(draft, context) {
      draft.metadata.generation = 1;
      emptyBundles.set(context, emptyBundlesOf(draft));
    },
    prepareUpdate(draft, old, context) {
      const empty = emptyBundlesOf(draft);
      emptyBundles.set(context, empty);
      const same = isIdentical(draft.webhooks, old.webhooks) && empty === (emptyBundles.get(old) ?? '');
      if (!same || sentEmpty(draft, 'webhooks')) raiseGeneration(draft, old);
    },
    async afterSave(stored, context) {
      emptyBundles.set(stored, emptyBundles.get(context) ?? '');
    },
    validate,
    validateUpdate: (configuration, _old, at, context) => validate(configuration, at, context),
    columns: [
      nameColumn,
      { name: 'Webhooks', type: 'integer', cell: ({ webhooks = [] }) => webhooks.length },
      ageColumn,
    ],
  });
}

export const mutatingWebhookConfigurations = configurations('Mutating');
export const validatingWebhookConfigurations = configurations('Validating');
