// One server, and the playing of a sequence on it.
import { randomBytes } from 'node:crypto';
import { parseYaml } from '../../src/codec/yaml.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { startCoracle, startUpstream } from '../harness/servers.ts';
import { openSession } from '../harness/session.ts';

/** Stands in a sequence, and in its transcript, for a name that is new each time that it is played. */
export const ID = 'id0000000';

const renamed = (value, from, to) => JSON.parse(JSON.stringify(value).replaceAll(from, to));

/** As upstream's administrator, this one has a token. A certificate would add an `extra` to what is stored of the user. */
async function startWithToken({ settings, ...servers }) {
  const token = randomBytes(16).toString('hex');
  const auth = { tokenFile: `${token},admin,,system:masters\n` };
  const cluster = await startCoracle({ ...servers, settings: { ...settings, auth } });
  const [{ value: config }] = parseYaml(cluster.kubeconfig);
  return { ...cluster, kubeconfig: JSON.stringify({ ...config, users: [{ user: { token } }] }) };
}

/**
 * Starts `upstream` or `coracle` for a family. `play` resolves to the sequence's transcript. Each
 * playing has a namespace of its own, whose name also takes the place of `ID`.
 */
export async function openStage(side, { servers: own, install }, setting) {
  const servers = { ...own, ...setting };
  const server = await (side === 'upstream' ? startUpstream(servers) : startWithToken(servers));
  const first = connect(server.kubeconfig);
  await install?.(openSession(first, 'default', server.clock).api);
  first.close();
  return {
    async play(family, sequence, { again = false } = {}) {
      const id = `id${randomBytes(4).toString('hex').slice(1)}`;
      // Either server retires a connection on which many watches have been cancelled.
      const connection = connect(server.kubeconfig);
      const { api, transcript, close } = openSession(connection, id, server.clock);
      try {
        await api.quiet.post('/api/v1/namespaces', { metadata: { name: id } });
        await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'default' } });
        await family.play(renamed(sequence, ID, id), api, { side, server, again });
        return renamed(transcript, id, ID);
      } finally {
        close();
        connection.close();
      }
    },
    stop: () => server.stop(),
  };
}
