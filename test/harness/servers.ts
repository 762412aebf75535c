// The two servers of a comparison, started alike from the options that `comparisons` describes.

export async function startUpstream(options) {
  return (await import('./joined.ts')).startJoinedUpstream(options);
}

export async function startCoracle({ controllers, nodes = 0, addOns = [], optional = [], settings }) {
  const { assembleCluster } = await import('../../src/cluster/assemble.ts');
  const unwanted = controllers && (await import('./joined.ts')).ADD_ONS.filter((name) => !addOns.includes(name));
  return assembleCluster({
    apiOnly: !controllers,
    controllers: controllers ? ['*', ...optional, '-metrics-server', ...unwanted.map((name) => `-${name}`)] : undefined,
    nodes,
    serviceCidrs: ['127.96.0.0/16'],
    publishesEndpoints: false,
    freeze: true,
    ...settings,
  });
}
