import type { Secret } from '../../api/generated/core-v1.ts';
import { aggregate } from '../../api/go-format.ts';
import type { Clock } from '../../base/clock.ts';
import type { JsonObject } from '../../base/json.ts';
import { lazy } from '../../base/lazy.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { TokenHolder, Tokens } from '../../registry/authenticator.ts';
import type { Store } from '../../storage/store.ts';
import { quotedList } from '../quoted-list.ts';
import type { AuthSettings } from '../settings.ts';
import { authenticated } from '../users.ts';
import { bootstrapUser } from './bootstrap.ts';
import { boundClaims, boundUser } from './bound.ts';
import { keyRing, publicKeysOf } from './key-ring.ts';
import { LEGACY_ISSUER, legacyClaims, legacyUser } from './legacy.ts';
import { digest } from './secrets.ts';
import { parseTokenFile } from './token-file.ts';

const DEFAULT_ISSUER = 'https://kubernetes.default.svc.cluster.local';
const UNKNOWN = 'invalid bearer token';
const REMEMBERED_TOKENS = 4096;

const jwt = lazy(() => import('./jwt.ts'));

const shared = (some: readonly string[], others: readonly string[]): string[] =>
  some.filter((each) => others.includes(each));

/** `ownKey` signs unless the settings name another. Throws if they hold a malformed key or token file. */
export function createTokens(
  store: Store,
  clock: Clock,
  ownKey: string,
  settings: AuthSettings,
  recordUse: (secret: Secret) => Promise<void>,
): Tokens {
  const { serviceAccountSigningKey, serviceAccountKeys = [], serviceAccountIssuers, apiAudiences } = settings;
  const issuers = serviceAccountIssuers?.length ? serviceAccountIssuers : [DEFAULT_ISSUER];
  const [issuer = DEFAULT_ISSUER] = issuers;
  const ownAudiences = apiAudiences?.length ? apiAudiences : issuers;
  const listedUser = parseTokenFile(settings.tokenFile ?? '');
  const keys = lazy(() => keyRing(serviceAccountSigningKey ?? ownKey, serviceAccountKeys));
  if (serviceAccountSigningKey || serviceAccountKeys.length) keys();
  // Only the signature is remembered: expiry and bound objects are checked on every request.
  const signatureProblems = new RecentMap<string>(REMEMBERED_TOKENS);

  async function judgeSigned(
    token: string,
    claims: JsonObject,
    wanted: readonly string[],
  ): Promise<TokenHolder | string> {
    const { signatureProblem } = await jwt();
    const problem = signatureProblems.ensure(digest(token), () => signatureProblem(keys(), token) ?? '');
    if (problem) return problem;
    const stated = [claims.aud ?? []].flat().map(String);
    const meantFor = stated.length ? stated : ownAudiences;
    const audiences = shared(meantFor, wanted);
    if (!audiences.length)
      return `token audiences ${quotedList(meantFor)} is invalid for the target audiences ${quotedList(wanted)}`;
    if (claims.iss === LEGACY_ISSUER) {
      const found = await legacyUser(token, claims, store, recordUse);
      return typeof found === 'string' ? found : { ...found, audiences };
    }
    const user = await boundUser(claims, store, clock.now());
    return typeof user === 'string' ? user : { user, audiences };
  }

  async function judge(token: string, wanted: readonly string[]): Promise<TokenHolder | string> {
    const user =
      listedUser(token) ?? (settings.bootstrapTokens === false ? undefined : await bootstrapUser(token, store));
    // These tokens name no audience, so they are good for the API server alone.
    const audiences = shared(ownAudiences, wanted);
    if (user && audiences.length) return { user, audiences };
    const claims = (await jwt()).claimsOf(token);
    const isOurs = claims && (claims.iss === LEGACY_ISSUER || issuers.includes(claims.iss as string));
    return isOurs ? judgeSigned(token, claims, wanted) : UNKNOWN;
  }

  return {
    issuer,
    audiences: ownAudiences,
    publicKeys: () => publicKeysOf(keys()),
    async issue(grant, audiences, seconds) {
      const forApi = shared(audiences, ownAudiences).length === audiences.length;
      return (await jwt()).sign(keys(), boundClaims(grant, issuer, audiences, seconds, forApi));
    },
    issueForSecret: async (account, secretName) => (await jwt()).sign(keys(), legacyClaims(account, secretName)),
    async review(token, audiences) {
      const verdict = await judge(token, audiences);
      if (typeof verdict === 'string') return { error: aggregate([UNKNOWN, verdict]) };
      return { ...verdict, user: authenticated(verdict.user) };
    },
  };
}
