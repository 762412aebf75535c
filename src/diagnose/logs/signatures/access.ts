// Requests that the API server would not let through.
import { captured, ifBrief, type Signature, says } from './signature.ts';

const DENIAL =
  /User ["']([-\w.:@/+]+)["'] cannot (\w+) (?:resource ["']([-\w./]+)["'] in API group ["']([-\w.]*)["'](?: in the namespace ["']([-\w]+))?|path ["']([-\w./]+))/;
/** These ask before the API server has made their roles, or before their node or pod is known to it. */
const EARLY_USERS = /^system:(?:kube-|k3s-|rke2-|node:|apiserver|serviceaccount:kube-system:.*-controller$)/;

function readDenial(line: string): ReturnType<Signature['read']> {
  const [, user, verb, resource, group, namespace, path] = DENIAL.exec(line) ?? [];
  if (!user) return undefined;
  const what = path ?? resource?.replace(/^[^/]+/, (name) => (group ? `${name}.${group}` : name));
  const item = `${verb} ${what}${path ? '' : namespace ? ` in the namespace ${namespace}` : ' at the cluster scope'}`;
  const denial = { item, isMinor: EARLY_USERS.test(user) ? ifBrief : undefined };
  if (user === 'system:anonymous')
    return {
      ...denial,
      seen: 'A client sent no credentials, and RBAC forbade its requests as system:anonymous',
      advice: 'Give it a kubeconfig or a token. A node needs a valid client certificate or bootstrap token.',
    };
  const lease =
    resource === 'leases' &&
    namespace !== 'kube-node-lease' &&
    captured(/leases\S* "([-\w.:]+)" is forbidden|lock (?:[-\w]+)\/([-\w.]+)/, line);
  if (lease)
    return {
      ...denial,
      severity: 'critical',
      subject: `Lease ${namespace}/${lease}`,
      seen: `${user} cannot lead, since RBAC forbids it its Lease ${lease}`,
      advice: `Bind it to a Role in ${namespace} that allows get, create and update on leases in coordination.k8s.io.`,
    };
  return {
    ...denial,
    seen: `Requests of ${user} were forbidden by RBAC`,
    advice: user.startsWith('system:node:')
      ? 'A node may touch only itself and what its pods use. Check that its name is the one in its certificate.'
      : 'Add those verbs and resources to its Role, or to a ClusterRole for the cluster scope, and check that the binding names this account and its namespace.',
  };
}

const TOKEN_ADVICE = 'Make the client read its token file again, or restart it. Check the clocks too.';

export const ACCESS: Signature[] = [
  {
    kind: 'rbac-forbidden',
    severity: 'warning',
    words: [
      'cannot get ',
      'cannot list ',
      'cannot watch ',
      'cannot create ',
      'cannot update ',
      'cannot patch ',
      'cannot delete',
      'cannot impersonate ',
    ],
    read: readDenial,
  },
  {
    kind: 'rbac-forbidden',
    severity: 'warning',
    words: ['attempting to grant RBAC permissions'],
    read: says(
      'A role or a binding was forbidden, since it grants permissions that its writer does not hold',
      'Give the writer those permissions, or the verbs escalate and bind.',
    ),
  },
  {
    kind: 'unauthorized',
    severity: 'warning',
    words: ['token has expired', 'Token has expired', 'token is expired', 'token is not valid yet'],
    read: (line) => ({
      key: 'credentials',
      seen: `Requests were Unauthorized, since a token ${line.includes('valid yet') ? 'was not valid yet' : 'had expired'}`,
      advice: TOKEN_ADVICE,
    }),
  },
  {
    kind: 'unauthorized',
    severity: 'warning',
    words: [
      'Unauthorized',
      'invalid bearer token',
      'asked for the client to provide credentials',
      'must be logged in to the server',
    ],
    read(line) {
      const isApis =
        /: Unauthorized|\(Unauthorized\)|"Unauthorized"|APIUnauthorizedError|bearer token|provide credentials|logged in/;
      if (!isApis.test(line) || line.includes('x509: ')) return undefined;
      return {
        key: 'credentials',
        isVague: true,
        // A pod that has just been deleted uses its token for a moment longer.
        isMinor: /has been invalidated|pods "[^"]+" not found/.test(line) ? ifBrief : undefined,
        seen: 'Requests were Unauthorized: the API server did not accept their credentials',
        advice:
          "Renew the client's token or certificate. A pod needs a restart if its ServiceAccount was made anew, or the signing key changed.",
      };
    },
  },
  {
    kind: 'admission-denied',
    severity: 'warning',
    words: ['denied the request', 'denied request', 'violates PodSecurity', 'exceeded quota: ', 'failed quota: '],
    isInObjects: true,
    read(line) {
      const quota = captured(/(?:exceeded|failed) quota: ([-\w.]+)/, line);
      const policy = captured(
        /(admission webhook "[-\w.]+") denied|(ValidatingAdmissionPolicy '[-\w.]+')|violates (PodSecurity "[\w:.]+")/,
        line,
      );
      if (!quota && !policy) return undefined;
      return {
        seen: `Requests were refused by ${quota ? `the ResourceQuota ${quota}` : policy?.replace(/["']/g, '')}`,
        quoteAfter: /denied (?:the )?request: |quota: [-\w.]+[,:] |PodSecurity \S+ /,
        advice: quota ? 'Ask for less, or raise the quota.' : 'Change the object as the message says, or exempt it.',
      };
    },
  },
  {
    kind: 'namespace-terminating',
    severity: 'warning',
    words: [
      'because it is being terminated',
      'unexpected items still remain in namespace',
      'in the namespace has finalizers remaining',
    ],
    isInObjects: true,
    isMinor: ({ lastedMs, hasPassed }) => hasPassed && lastedMs < 300_000,
    read(line) {
      const name = captured(/in namespace:? ([-\w]+)|namespace="([-\w]+)/, line);
      return {
        subject: name && `Namespace ${name}`,
        seen: `${name ? `The namespace ${name}` : 'A namespace'} was still being deleted`,
        advice: 'Wait until it is gone. If it stays, its conditions name the finalizer or the API that it waits for.',
      };
    },
  },
];
