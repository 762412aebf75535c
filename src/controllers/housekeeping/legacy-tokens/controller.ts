import { keyOf } from '../../../api/object.ts';
import { type Controller, on } from '../../../client/controller.ts';
import { byNamespace, keysOf } from '../../../client/indexes.ts';
import { formatDay, INVALID_SINCE, TRACKING } from '../../../rules/legacy-tokens.ts';
import { podReferences } from '../../../rules/node-access.ts';
import { accountKeys, isOwner } from '../secret-tokens.ts';
import { nextStep } from './plan.ts';

/** Retires the unused tokens that a ServiceAccount lists, as it did those that were generated for it before 1.24. */
export const legacyTokenCleaner: Controller = {
  name: 'legacy-serviceaccount-token-cleaner-controller',
  setUp({ collection, clock }) {
    const secrets = collection('v1', 'Secret');
    const accounts = collection('v1', 'ServiceAccount');
    const configMaps = collection('v1', 'ConfigMap');
    const pods = collection('v1', 'Pod');
    /** The tokens that only a pod keeps. */
    const mounted = new Set<string>();
    return {
      triggers: [
        on(secrets, ({ object }) => (accountKeys(object).length ? keysOf([object]) : [])),
        on(accounts, ({ object }) => keysOf(secrets.cache.by(accountKeys, keyOf(object.metadata)))),
        on(configMaps, ({ object }) =>
          object.metadata.name === TRACKING.name
            ? keysOf(secrets.cache.list().filter((secret) => accountKeys(secret).length))
            : [],
        ),
        on(pods, ({ current }) => (current ? [] : mounted)),
      ],
      async reconcile(key) {
        mounted.delete(key);
        const secret = secrets.cache.get(key);
        if (!secret || secret.metadata.deletionTimestamp) return;
        const { name = '', namespace, labels, resourceVersion } = secret.metadata;
        const account = accounts.cache.get(accountKeys(secret)[0] ?? '');
        if (!isOwner(account, secret) || !account.secrets?.some((each) => each.name === name)) return;
        const step = nextStep(secret, configMaps.cache.get(keyOf(TRACKING))?.data?.since);
        const now = clock.now();
        if (!step || step.due > now) return { requeueAfter: step && step.due - now };
        if (pods.cache.by(byNamespace, namespace).some((pod) => podReferences(pod).secrets.includes(name)))
          mounted.add(key);
        else if (step.action === 'delete') await secrets.delete(secret, { preconditions: { resourceVersion } });
        else await secrets.patchMetadata(secret, { labels: { ...labels, [INVALID_SINCE]: formatDay(now) } });
      },
    };
  },
};
