// A small operator: each Website gets a Deployment, and reports how many of its pods are ready.
import { setTimeout as sleep } from 'node:timers/promises';
import { StatusError } from 'coracle';

function deploymentFor({ apiVersion, kind, metadata: { name, namespace, uid }, spec }) {
  const labels = { website: name };
  return {
    metadata: { name, namespace, labels, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] },
    spec: {
      replicas: spec.replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: spec.image }] } },
    },
  };
}

/** Runs until `signal` is aborted. */
export async function runOperator(client, signal) {
  const websites = client.resource('example.com/v1', 'Website');
  const deployments = client.resource('apps/v1', 'Deployment');

  async function reconcile({ name, namespace }) {
    const website = await websites.get({ name, namespace });
    const { status } = await deployments.apply(deploymentFor(website), {
      fieldManager: 'website-operator',
      force: true,
    });
    await websites.patch(
      { name, namespace },
      { status: { ready: status.readyReplicas ?? 0 } },
      { subresource: 'status' },
    );
  }

  /** As real operators do, it tries again after an error, and says nothing. */
  async function persist(attempt) {
    while (!signal.aborted) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof StatusError)) throw error;
        // The garbage collector removes a deleted Website's Deployment.
        if (error.reason === 'NotFound') return;
        await sleep(100);
      }
    }
  }

  // One at a time, so that an older count never overwrites a newer one.
  let queue = Promise.resolve();
  const follow = (resource, options) =>
    persist(async () => {
      for await (const { object } of resource.watch({ ...options, signal })) {
        queue = queue.then(() => persist(() => reconcile(object.metadata)));
        await queue;
      }
    });
  await Promise.all([follow(websites), follow(deployments, { labelSelector: 'website' })]);
}
