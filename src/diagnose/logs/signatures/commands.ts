// What kubectl and Helm say when they fail for reasons of their own.
import { captured, type Signature, says } from './signature.ts';

export const COMMANDS: Signature[] = [
  {
    kind: 'no-kubeconfig',
    severity: 'warning',
    words: ['localhost:8080', 'no configuration has been provided'],
    read: says(
      'A client found no kubeconfig, or one with no current context',
      'Set KUBECONFIG, or choose a context with kubectl config use-context.',
      /server localhost:8080 was refused|localhost:8080\/(?:api|version)[?"].*refused|no configuration has been/,
    ),
  },
  {
    kind: 'helm-release-stuck',
    severity: 'warning',
    words: ['(install/upgrade/rollback) is in progress', 'has no deployed releases', 'name that is still in use'],
    read: says(
      'An earlier Helm release of this name is in the way',
      'See its state with helm history. Roll it back or uninstall it, or use helm upgrade --install.',
    ),
  },
  {
    kind: 'helm-ownership',
    severity: 'warning',
    words: ['cannot be imported into the current release'],
    read: (line) => ({
      seen: 'Helm would not take over an object that it did not make',
      item: captured(/(\w+ "[-\w.:]+") in namespace/, line)?.replaceAll('"', ''),
      advice: 'Delete the object, or pass --take-ownership.',
    }),
  },
  {
    kind: 'wait-timeout',
    severity: 'warning',
    words: [
      'timed out waiting for the condition',
      'FAILED: context deadline exceeded',
      'exceeded its progress deadline',
      'FAILED: resource not ready',
    ],
    read: says(
      'kubectl or Helm gave up waiting for objects to be ready',
      'The cause is in the cluster. Diagnose it with --kubeconfig, or from kubectl cluster-info dump -A.',
      /^(?:##\[error\])?(?:error: (?:timed out|deployment )|Error: (?:INSTALLATION|UPGRADE) FAILED)/,
    ),
  },
];
