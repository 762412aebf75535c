// Requests that the API server would not let through.
import { isRoutine } from '../levels.ts';
import { captured, ifBrief, objectIn, type Signature, says } from './signature.ts';

const DENIAL =
  /User ["']([-\w.:@/+]+)["'] cannot (\w+) (?:resource ["']([-\w./]+)["'] in API group ["']([-\w.]*)["'](?: in the namespace ["']([-\w]+))?|path ["']([-\w./]+))/;
/** These ask before the API server has made their roles, or before their node or pod is known to it. */
const EARLY_USERS = /^system:(?:kube-|k3s-|rke2-|node:|apiserver|serviceaccount:kube-system:.*-controller$)/;

function readDenial(line: string): ReturnType<Signature['read']> {
  const [, user, verb, resource, group, namespace, path] = DENIAL.exec(line) ?? [];
  // A kubelet asks for a new pod's Secrets before the API server has linked the pod to its node.
  if (!user || line.includes('no relationship found between node')) return undefined;
  const what = path ?? resource?.replace(/^[^/]+/, (name) => (group ? `${name}.${group}` : name));
  const item = `${verb} ${what}${path ? '' : namespace ? ` in the namespace ${namespace}` : ' at the cluster scope'}`;
  const denial = {
    item,
    isMinor: EARLY_USERS.test(user) || /^\/(?:healthz|readyz|livez)/.test(path ?? '') ? ifBrief : undefined,
  };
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

const CONTROLLERS = { replica_set: 'ReplicaSet', stateful_set: 'StatefulSet', daemon_controller: 'DaemonSet' };

/** The workload that a line of kube-controller-manager is about. */
function workloadIn(line: string): string | undefined {
  const kind = Object.entries(CONTROLLERS).find(([file]) => line.includes(`${file}.go`))?.[1];
  const key = captured(/(?:sync |key"?[=:]|err"?[=:])"([-\w]+\/[-\w.]+)/, line);
  const deployment = kind === 'ReplicaSet' && captured(/^(.*)-[b-df-hj-np-tv-xz24-9]{6,10}$/, key ?? '');
  return deployment ? `Deployment ${deployment}` : kind && key && `${kind} ${key}`;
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
    words: ['cannot set blockOwnerDeletion'],
    read(line) {
      const controller = captured(/\bcontroller"?[:=] ?"([-\w.]+)"/, line);
      return {
        seen: `An owner reference was forbidden, since RBAC does not let ${controller ? `the controller ${controller}` : 'its writer'} update the owner's finalizers`,
        item: objectIn(line),
        advice: "Add update on the owner's finalizers subresource to the writer's role.",
      };
    },
  },
  {
    kind: 'rbac-forbidden',
    severity: 'warning',
    words: ['attempting to grant RBAC permissions'],
    read: (line) => ({
      seen: `A role or a binding was forbidden, since it grants permissions that ${captured(/[uU]ser "([-\w.:@/+]+)" \(groups/, line) ?? 'its writer'} does not hold`,
      item: objectIn(line),
      advice: 'Give the writer those permissions, or the verbs escalate and bind.',
    }),
  },
  {
    kind: 'unauthorized',
    severity: 'warning',
    words: ['token has expired', 'Token has expired', 'token is expired', 'token is not valid yet'],
    read: (line) =>
      isRoutine(line)
        ? undefined
        : {
            key: 'credentials',
            seen: `Requests were Unauthorized, since a token ${line.includes('valid yet') ? 'was not valid yet' : 'had expired'}`,
            advice: TOKEN_ADVICE,
          },
  },
  {
    kind: 'unauthorized',
    severity: 'warning',
    words: ['getting credentials: '],
    read: says(
      "The kubeconfig's credential plugin gave no credentials",
      'Install the program that its exec entry names, and log in with it.',
    ),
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
      if (!isApis.test(line) || line.includes('x509: ') || isRoutine(line)) return undefined;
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
        subject: workloadIn(line),
        seen: `Requests were refused by ${quota ? `the ResourceQuota ${quota}` : policy?.replace(/["']/g, '')}`,
        quoteAfter: /denied (?:the )?request: |quota: [-\w.]+[,:] |PodSecurity \S+ /,
        advice: quota ? 'Ask for less, or raise the quota.' : 'Change the object as the message says, or exempt it.',
      };
    },
  },
  {
    kind: 'missing-reference',
    severity: 'warning',
    words: ['error looking up service account'],
    isInObjects: true,
    isMinor: ({ lines }) => lines < 3,
    read(line) {
      const account = captured(/service account ([-\w]+\/[-\w.]+): serviceaccount \S+ not found/, line);
      // That one is made a moment after its namespace.
      if (!account || account.endsWith('/default')) return undefined;
      return {
        subject: workloadIn(line),
        seen: `Pods were refused, since their ServiceAccount ${account} does not exist`,
        advice: 'Create it, or correct serviceAccountName.',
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
      'deletion of namespace ',
      'namespace_controller.go',
    ],
    isSymptom: true,
    isInObjects: true,
    isMinor: ({ lastedMs, hasPassed }) => hasPassed && lastedMs < 300_000,
    read(line) {
      if (
        line.includes('namespace_controller.go') &&
        !/deletion of namespace|remain|complete list of server APIs/.test(line)
      )
        return undefined;
      const name = captured(/(?:in|of) namespace:? ([-\w]+)|namespace="([-\w]+)/, line);
      return {
        subject: name && `Namespace ${name}`,
        seen: `${name ? `The namespace ${name}` : 'A namespace'} was still being deleted`,
        advice: 'Wait until it is gone. If it stays, its conditions name the finalizer or the API that it waits for.',
      };
    },
  },
];
