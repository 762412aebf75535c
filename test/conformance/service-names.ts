// The least DNS that lets the control run specs which only call a Service by name.
import dgram from 'node:dgram';
import packet from 'dns-packet';
import { connect } from '../../tools/upstream/connection.ts';

const NO_SUCH_NAME = 3;

export function serveServiceNames(kubeconfig, address) {
  async function recordsOf(name) {
    const [, service, namespace] = /^([\w-]+)\.([\w-]+)\.svc\.cluster\.local$/.exec(name) ?? [];
    if (!service) return undefined;
    const { send, close } = connect(kubeconfig);
    const { status, body } = await send('GET', `/api/v1/namespaces/${namespace}/services/${service}`).finally(close);
    if (status !== 200) return undefined;
    const { clusterIP, externalName } = JSON.parse(String(body)).spec;
    if (externalName) return [{ type: 'CNAME', name, data: externalName }, ...((await recordsOf(externalName)) ?? [])];
    return clusterIP === 'None' ? [] : [{ type: 'A', name, data: clusterIP }];
  }

  const socket = dgram.createSocket('udp4').bind(53, address);
  socket.on('message', async (message, from) => {
    const { id, questions } = packet.decode(message);
    const records = await recordsOf(questions[0].name).catch(() => undefined);
    const answers = records?.filter(({ type }) => type === 'CNAME' || type === questions[0].type);
    const flags = packet.AUTHORITATIVE_ANSWER | packet.RECURSION_AVAILABLE | (records ? 0 : NO_SUCH_NAME);
    socket.send(packet.encode({ type: 'response', id, flags, questions, answers }), from.port, from.address);
  });
}
