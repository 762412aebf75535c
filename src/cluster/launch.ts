// Connects the controllers, scheduler and nodes to a control plane. It is not loaded for a bare API server.
import { perObject } from '../base/lazy.ts';
import type { Log } from '../base/log.ts';
import type { EnvironmentParts } from '../client/environment.ts';
import { identityOf } from '../controllers/identities.ts';
import { issueClientCertificate } from '../pki/certificates.ts';
import { componentClients, ensureAccounts } from './component-clients.ts';
import type { Launch } from './components.ts';
import type { ControlPlane } from './control-plane.ts';
import { deletesPaused } from './delete-pause.ts';
import { HOST } from './serving-names.ts';
import type { Settings } from './settings.ts';
import { electWorkers, METRICS_SERVER, SCHEDULER, startWorkers, type WorkerOptions } from './workers.ts';

export { optionFor, ownNodesIn, retireNodes } from './own-nodes.ts';
export { chooseParts, METRICS_SERVER, SCHEDULER } from './workers.ts';

const autoscalersApi = perObject(async ({ server, endpoint, credentials }: ControlPlane) => {
  const { user, groups } = identityOf('horizontal-pod-autoscaler-controller');
  const pair = issueClientCertificate(credentials.authority, { commonName: user, organizations: [...groups] });
  const { remoteApi } = await import('../client/http/index.ts');
  return remoteApi({ server: endpoint.url, ca: endpoint.rootCa, ...pair }, server.signal);
});

export function launcher(
  plane: ControlPlane,
  { runtime, criEndpoint, images, bind = HOST, auth }: Settings,
  wanted: Pick<WorkerOptions, 'chosen' | 'nodes' | 'rules' | 'notes' | 'directory'>,
  log: Log,
): Launch {
  const { server, endpoint, credentials } = plane;
  const options: WorkerOptions = {
    ...wanted,
    address: /^(127\.|0\.|.*:)/.test(bind) ? undefined : bind,
    runtime,
    criEndpoint,
    images,
    apiServer: { host: endpoint.host, port: endpoint.port },
  };
  const controllers = [...wanted.chosen].filter((name) => name !== SCHEDULER && name !== METRICS_SERVER);
  return async (signal) => {
    const uids = await ensureAccounts(server, controllers.map(identityOf));
    const parts: EnvironmentParts = {
      clientFor: componentClients(server, auth?.authorizationModes, uids),
      read: async (...request) => (await autoscalersApi(plane)).read(...request),
      mayEmpty: deletesPaused(server),
      clock: server.clock,
      random: server.random,
      release: server.registry.release,
      log,
      signal,
      rootCa: endpoint.rootCa,
      authority: credentials.authority,
      secretToken: server.tokens.issueForSecret,
    };
    return (server.registry.store.isShared ? electWorkers : startWorkers)(parts, options);
  };
}
