import { aggregate } from '../api/go-format.ts';
import type { ReleaseData } from '../api/release.ts';
import type { Random } from '../base/random.ts';
import type { AdmissionStep } from '../registry/admission.ts';
import type { Authorizer, Decision } from '../registry/authorizer.ts';
import type { Store } from '../storage/store.ts';
import { openNodeAuthorizer } from './node/authorizer.ts';
import { Rbac } from './rbac/authorizer.ts';
import { ensureDefaultRoles } from './rbac/defaults.ts';
import { escalationGuard } from './rbac/escalation.ts';
import { EVERYTHING } from './rbac/rules.ts';
import type { AuthorizationMode } from './settings.ts';
import { isMaster } from './users.ts';

export interface Authorization {
  authorizer: Authorizer;
  /** To run after every admission plugin. */
  guard: AdmissionStep;
  /** Stores the default roles and bindings, if RBAC is on. */
  bootstrap(now: number, random: Random): Promise<void>;
}

const ALLOWED: Decision = { allowed: true };

const alwaysAllow: Authorizer = { authorize: () => ALLOWED, permissions: () => ({ rules: EVERYTHING }) };
const alwaysDeny: Authorizer = {
  authorize: () => ({ allowed: false, reason: 'Everything is forbidden.' }),
  permissions: () => ({ rules: [] }),
};

/** The first to allow an action decides, and administrators ask none of them. */
function anyOf(authorizers: readonly Authorizer[]): Authorizer {
  return {
    authorize(user, action) {
      if (isMaster(user)) return ALLOWED;
      const reasons: string[] = [];
      for (const authorizer of authorizers) {
        const decision = authorizer.authorize(user, action);
        if (decision.allowed) return decision;
        if (decision.reason) reasons.push(decision.reason);
      }
      return { allowed: false, reason: reasons.join('\n') };
    },
    permissions(user, namespace) {
      const all = authorizers.map((authorizer) => authorizer.permissions(user, namespace));
      const problems = all.flatMap(({ problem }) => problem ?? []);
      return {
        rules: all.flatMap(({ rules }) => rules),
        incomplete: all.some(({ incomplete }) => incomplete),
        problem: problems.length ? aggregate(problems) : undefined,
      };
    },
  };
}

export async function openAuthorization(
  store: Store,
  release: ReleaseData,
  modes: readonly AuthorizationMode[] = ['Node', 'RBAC'],
): Promise<Authorization> {
  const rbac = await Rbac.open(store);
  const others = { RBAC: rbac, AlwaysAllow: alwaysAllow, AlwaysDeny: alwaysDeny };
  return {
    authorizer: anyOf(
      await Promise.all(modes.map((mode) => (mode === 'Node' ? openNodeAuthorizer(store, release) : others[mode]))),
    ),
    guard: escalationGuard(rbac),
    bootstrap: async (now, random) =>
      modes.includes('RBAC') ? ensureDefaultRoles(store, now, random, release) : undefined,
  };
}
