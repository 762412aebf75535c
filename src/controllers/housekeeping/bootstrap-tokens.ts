import { createHmac } from 'node:crypto';
import type { Secret } from '../../api/generated/core-v1.ts';
import { deepEqual } from '../../base/json.ts';
import type { Indexer } from '../../client/cache.ts';
import { type Controller, on } from '../../client/controller.ts';
import { keysOf } from '../../client/indexes.ts';

const CLUSTER_INFO = 'kube-public/cluster-info';
const SIGNATURE = 'jws-kubeconfig-';

const isToken = ({ metadata, type }: Secret): boolean =>
  type === 'bootstrap.kubernetes.io/token' && metadata.namespace === 'kube-system';
const tokens: Indexer<Secret> = (secret) => (isToken(secret) ? [''] : []);
const field = ({ data }: Secret, name: string): string => Buffer.from(data?.[name] ?? '', 'base64').toString();

/** A time that cannot be read has passed. */
const expiryOf = (secret: Secret): number =>
  field(secret, 'expiration') ? Date.parse(field(secret, 'expiration')) || 0 : Infinity;

/** A JSON Web Signature without its payload. */
function signature(content: string, id: string, key: string): string {
  const [header, payload] = [JSON.stringify({ alg: 'HS256', kid: id }), content].map((text) =>
    Buffer.from(text).toString('base64url'),
  );
  return `${header}..${createHmac('sha256', key).update(`${header}.${payload}`).digest('base64url')}`;
}

/** Signs `cluster-info` with each token, so that whoever holds one can trust it. */
export const bootstrapSigner: Controller = {
  name: 'bootstrap-signer-controller',
  offByDefault: true,
  setUp({ collection, clock }) {
    const secrets = collection('v1', 'Secret');
    const configMaps = collection('v1', 'ConfigMap');
    return {
      triggers: [
        on(secrets, ({ object }) => (isToken(object) ? [CLUSTER_INFO] : [])),
        on(configMaps, ({ object }) => keysOf([object]).filter((key) => key === CLUSTER_INFO)),
      ],
      async reconcile(key) {
        const info = configMaps.cache.get(key);
        const content = info?.data?.kubeconfig;
        if (!info || content === undefined) return;
        const data = Object.fromEntries(
          Object.entries(info.data ?? {}).filter(([name]) => !name.startsWith(SIGNATURE)),
        );
        for (const secret of secrets.cache.by(tokens)) {
          const id = field(secret, 'token-id');
          const password = field(secret, 'token-secret');
          const signs = field(secret, 'usage-bootstrap-signing') === 'true' && expiryOf(secret) > clock.now();
          if (signs && password && secret.metadata.name === `bootstrap-token-${id}`)
            data[`${SIGNATURE}${id}`] = signature(content, id, password);
        }
        if (!deepEqual(data, info.data)) await configMaps.update({ ...info, data });
      },
    };
  },
};

export const tokenCleaner: Controller = {
  name: 'token-cleaner-controller',
  offByDefault: true,
  setUp({ collection, clock }) {
    const secrets = collection('v1', 'Secret');
    return {
      triggers: [on(secrets, ({ object }) => (isToken(object) ? keysOf([object]) : []))],
      async reconcile(key) {
        const secret = secrets.cache.get(key);
        const left = secret && isToken(secret) ? expiryOf(secret) - clock.now() : Infinity;
        if (secret && left <= 0) await secrets.delete(secret);
        return left > 0 && left < Infinity ? { requeueAfter: left } : {};
      },
    };
  },
};
