// Mistakes in an operator's own code or settings.
import { captured, type Signature, says } from './signature.ts';

export const OPERATORS: Signature[] = [
  {
    kind: 'kind-not-in-scheme',
    severity: 'critical',
    words: ['no kind is registered for the type', 'is registered for version'],
    read: (line) => ({
      seen: "A program used a kind that is not in its client's scheme",
      item: captured(/for the type ([\w.]+)|no kind "(\w+)"/, line),
      advice:
        "Call that API's AddToScheme before the client or manager is made. In a configuration file, correct its apiVersion.",
    }),
  },
  {
    kind: 'invalid-object',
    severity: 'warning',
    words: ['cross-namespace owner references are disallowed', 'must not have a namespace-scoped owner'],
    read: says(
      'A controller tried to give an object an owner in another namespace',
      "An owner must be in its dependent's namespace, or in none. Use a label and a finalizer instead.",
    ),
  },
  {
    kind: 'apply-conflict',
    severity: 'warning',
    words: ['Apply failed with '],
    read: (line) => ({
      seen: 'A server-side apply was refused, since another manager owns its fields',
      item: captured(/conflicts? with "([-\w.]+)"/, line),
      advice: 'Leave those fields out, or take them over with --force-conflicts.',
    }),
  },
  {
    kind: 'bad-setting',
    severity: 'critical',
    words: ['unable to find leader election namespace'],
    read: says(
      'A manager outside a cluster had no namespace for its Lease',
      'Set LeaderElectionNamespace, or turn leader election off.',
    ),
  },
];
