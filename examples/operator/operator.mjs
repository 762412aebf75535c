// A small operator: each Website gets a Deployment, and reports how many of its pods are ready.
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

  // One at a time, so that an older count never overwrites a newer one.
  let queue = Promise.resolve();
  async function follow(events) {
    for await (const { object } of events) {
      queue = queue.then(() => reconcile(object.metadata)).catch(ignoreDeleted);
      await queue;
    }
  }
  await Promise.all([
    follow(websites.watch({ signal })),
    follow(deployments.watch({ labelSelector: 'website', signal })),
  ]);
}

/** The garbage collector removes a deleted Website's Deployment. */
function ignoreDeleted(error) {
  if (!(error instanceof StatusError && error.reason === 'NotFound')) throw error;
}
