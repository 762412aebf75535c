// The two servers of a comparison, started alike from the options that `comparisons` describes.

const flagFor = (name, switches) =>
  switches ? [`--${name}=${Object.entries(switches).map((pair) => pair.join('='))}`] : [];

export async function startUpstream({ featureGates, runtimeConfig, ...options }) {
  const gates = flagFor('feature-gates', featureGates);
  return (await import('./joined.ts')).startJoinedUpstream({
    ...options,
    apiserverFlags: [...gates, ...flagFor('runtime-config', runtimeConfig), ...(options.apiserverFlags ?? [])],
    managerFlags: [...gates, ...(options.managerFlags ?? [])],
    schedulerFlags: [...gates, ...(options.schedulerFlags ?? [])],
  });
}

export async function startCoracle({ controllers, nodes = 0, addOns = [], optional = [], settings, ...options }) {
  const { kubernetesVersion, featureGates, runtimeConfig } = options;
  const { assembleCluster } = await import('../../src/cluster/assemble.ts');
  const unwanted = controllers && (await import('./joined.ts')).ADD_ONS.filter((name) => !addOns.includes(name));
  return assembleCluster({
    apiOnly: !controllers,
    controllers: controllers ? ['*', ...optional, '-metrics-server', ...unwanted.map((name) => `-${name}`)] : undefined,
    nodes,
    kubernetesVersion,
    featureGates,
    runtimeConfig,
    serviceCidrs: ['127.96.0.0/16'],
    publishesEndpoints: false,
    freeze: true,
    ...settings,
  });
}
