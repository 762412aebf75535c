import type { Secret, ServiceAccount } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { type Controller, on } from '../../client/controller.ts';

const NAME_ANNOTATION = 'kubernetes.io/service-account.name';
const UID_ANNOTATION = 'kubernetes.io/service-account.uid';

export const accountKeys = ({ type, metadata: { namespace, annotations } }: Secret): string[] =>
  type === 'kubernetes.io/service-account-token' ? [keyOf({ namespace, name: annotations?.[NAME_ANNOTATION] })] : [];

export const isOwner = (account: ServiceAccount | undefined, { metadata }: Secret): account is ServiceAccount =>
  account !== undefined && (metadata.annotations?.[UID_ANNOTATION] || account.metadata.uid) === account.metadata.uid;

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** Fills in the Secrets that ask for a ServiceAccount's token, and deletes them when that account has gone. */
export const secretTokenController: Controller = {
  name: 'serviceaccount-token-controller',
  setUp(context) {
    const secrets = context.collection('v1', 'Secret');
    const accounts = context.collection('v1', 'ServiceAccount');
    return {
      triggers: [
        on(secrets, ({ object }) => accountKeys(object).map(() => keyOf(object.metadata))),
        on(accounts, ({ object }) =>
          secrets.cache.by(accountKeys, keyOf(object.metadata)).map(({ metadata }) => keyOf(metadata)),
        ),
      ],
      async reconcile(key) {
        const secret = secrets.cache.get(key);
        if (!secret || !accountKeys(secret).length || !context.secretToken) return;
        const { name = '', namespace = '', annotations } = secret.metadata;
        // The cache may not yet show an account that was made just before its Secret.
        const account = await accounts.api.find({ namespace, name: annotations?.[NAME_ANNOTATION] });
        if (!isOwner(account, secret)) return void (await secrets.delete(secret));
        const data = {
          ...secret.data,
          ...(context.rootCa && { 'ca.crt': base64(context.rootCa) }),
          namespace: secret.data?.namespace || base64(namespace),
          token: secret.data?.token || base64(await context.secretToken(account, name)),
        };
        if (deepEqual(data, secret.data)) return;
        const metadata = {
          ...secret.metadata,
          annotations: { ...annotations, [UID_ANNOTATION]: account.metadata.uid ?? '' },
        };
        await secrets.update({ ...secret, metadata, data });
      },
    };
  },
};
