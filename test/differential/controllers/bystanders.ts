// Steps on the Services and budgets that select a workload's pods.
import { somePolicy } from './templates.ts';

/** Creates an object, edits it, and now and then deletes it and begins again. */
function lifeOf(random, kind, name, first, edit) {
  let exists = false;
  return () => {
    const existed = exists;
    exists = !existed || random.chance(0.75);
    if (!existed) return { kind, create: { metadata: { name }, spec: first() } };
    return exists ? { kind, name, patch: edit() } : { kind, name, delete: somePolicy(random) };
  };
}

export function serviceSteps(random, apps) {
  const { pick, chance } = random;
  const selector = () => ({ app: pick(...apps, ...apps, 'loose') });
  const ports = () =>
    pick(
      [{ port: 80 }],
      [{ port: 80, targetPort: pick('web', 'absent') }],
      [
        { name: 'a', port: 80, targetPort: 'web' },
        { name: 'b', port: 53, protocol: 'UDP' },
      ],
    );
  const first = () => ({
    selector: selector(),
    ports: ports(),
    clusterIP: chance(0.3) ? 'None' : undefined,
    publishNotReadyAddresses: chance(0.2),
  });
  const edit = () =>
    pick(
      { spec: { selector: pick(selector(), selector(), null) } },
      { spec: { ports: ports() } },
      { spec: { publishNotReadyAddresses: chance(0.5) } },
      { metadata: { labels: { tier: pick('front', null) } } },
    );
  return lifeOf(random, 'Service', apps[0], first, edit);
}

export function budgetSteps(random, apps) {
  const { pick } = random;
  const bound = () =>
    pick(
      { minAvailable: pick(0, 1, 2, '50%', '100%'), maxUnavailable: null },
      { minAvailable: null, maxUnavailable: pick(0, 1, '50%') },
    );
  const selector = () => ({ matchLabels: pick({ app: pick(...apps) }, { app: apps[0] }, null) });
  const first = () => ({
    ...bound(),
    selector: selector(),
    unhealthyPodEvictionPolicy: pick(undefined, 'AlwaysAllow'),
  });
  return lifeOf(random, 'PodDisruptionBudget', 'budget', first, () => ({
    spec: pick(bound(), { selector: selector() }),
  }));
}
