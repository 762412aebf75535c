import type { Authorizer } from '../registry/authorizer.ts';

const PUBLIC_PATH = /^\/(?:healthz|livez|readyz|version\/?)$/;
const DISCOVERY_PATH = /^\/(?:api|apis|openapi)(?:\/|$)/;

/** Administrators may do anything, other users may read discovery, and everyone may read health and version. */
export const groupAuthorizer: Authorizer = {
  permissions: () => ({ rules: [], incomplete: true }),
  authorize({ groups }, { verb, path, plural }) {
    if (groups.includes('system:masters')) return { allowed: true };
    const discovers = groups.includes('system:authenticated') && DISCOVERY_PATH.test(path);
    return { allowed: verb === 'get' && !plural && (discovers || PUBLIC_PATH.test(path)) };
  },
};
