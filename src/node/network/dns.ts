// The cluster's names, over UDP. Other names are looked up as this machine would.
import dgram from 'node:dgram';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import packet, { type Answer, type Question } from 'dns-packet';
import { DOMAIN } from './pod-network.ts';
import { clusterAddress, type Directory, readyEndpoints } from './services.ts';

const [SERVER_FAILURE, NO_SUCH_NAME] = [2, 3];
const TTL = 5;
const PLAIN_BYTES = 512;

type Found = Answer[] | undefined;

const addressRecords = (name: string, addresses: (string | undefined)[]): Answer[] =>
  addresses.flatMap((data) => (data ? { type: 'A', name, ttl: TTL, data } : []));

/** Every record of a name in the cluster's domain. Undefined if there is no such name. */
export function recordsOf(directory: Directory, name: string): Found {
  const [zone, namespace, serviceName = '', ...below] = name
    .toLowerCase()
    .slice(0, -DOMAIN.length - 1)
    .split('.')
    .reverse();
  if (zone === 'pod' && below.length === 0 && /^(\d{1,3}-){3}\d{1,3}$/.test(serviceName))
    return addressRecords(name, [serviceName.replaceAll('-', '.')]);
  const service = zone === 'svc' ? directory.services.get(`${namespace}/${serviceName}`) : undefined;
  if (!service) return undefined;
  const [own, clusterIP] = [`${serviceName}.${namespace}.svc.${DOMAIN}`, clusterAddress(service)];
  if (service.spec.externalName)
    return below.length === 0 ? [{ type: 'CNAME', name, ttl: TTL, data: service.spec.externalName }] : undefined;
  const members = readyEndpoints(directory, service).map(({ addresses, hostname }) => ({
    ip: addresses?.[0],
    label: hostname ?? addresses?.[0]?.replaceAll('.', '-'),
  }));
  const ports = (service.spec.ports ?? []).filter(
    (each) => below.length === 0 || below.join() === `_${each.protocol?.toLowerCase()},_${each.name}`,
  );
  const targets = clusterIP ? [own] : members.map(({ label }) => `${label}.${own}`);
  const addresses =
    below.length > 0
      ? members.filter(({ label }) => label === below.join()).map(({ ip }) => ip)
      : clusterIP
        ? [clusterIP]
        : members.map(({ ip }) => ip);
  const records = [
    ...addressRecords(name, addresses),
    ...ports.flatMap(({ port }) =>
      targets.map(
        (target): Answer => ({ type: 'SRV', name, ttl: TTL, data: { port, target, priority: 0, weight: 100 } }),
      ),
    ),
  ];
  return records.length > 0 ? records : undefined;
}

async function answer(directory: Directory, { name, type }: Question, depth = 0): Promise<Found> {
  if (!name.toLowerCase().endsWith(`.${DOMAIN}`)) {
    if (type !== 'A') return [];
    const found = await dns
      .lookup(name, { family: 4, all: true })
      .catch((error) => (error.code === 'ENOTFOUND' ? undefined : Promise.reject(error)));
    return (
      found &&
      addressRecords(
        name,
        found.map(({ address }) => address),
      )
    );
  }
  const records = recordsOf(directory, name);
  const [alias] = records ?? [];
  if (alias?.type !== 'CNAME' || depth > 4) return records?.filter((record) => record.type === type);
  return [
    alias,
    ...((await answer(directory, { name: alias.data.replace(/\.$/, ''), type }, depth + 1).catch(() => [])) ?? []),
  ];
}

/** Resolves to the port. Only `isOurs` askers are answered. */
export async function serveNames(
  directory: Directory,
  address: string,
  isOurs: (from: string) => boolean,
  signal: AbortSignal,
): Promise<number> {
  const socket = dgram.createSocket({ type: 'udp4', signal });
  async function respond(message: Buffer): Promise<Buffer> {
    const { id, questions = [], additionals } = packet.decode(message);
    const [result] = await Promise.allSettled([answer(directory, questions[0] as Question)]);
    const answers = (result.status === 'fulfilled' && result.value) || [];
    const code = result.status === 'rejected' ? SERVER_FAILURE : result.value ? 0 : NO_SUCH_NAME;
    const flags = packet.AUTHORITATIVE_ANSWER | packet.RECURSION_DESIRED | packet.RECURSION_AVAILABLE | code;
    const reply = { type: 'response' as const, id, flags, questions, answers };
    const room = additionals?.find((each) => each.type === 'OPT')?.udpPayloadSize ?? PLAIN_BYTES;
    while (answers.length > 1 && packet.encodingLength(reply) > room)
      answers.splice(Math.floor(Math.random() * answers.length), 1);
    return packet.encode(reply);
  }
  socket.on('message', (message, from) => {
    if (isOurs(from.address))
      respond(message)
        .then((reply) => socket.send(reply, from.port, from.address))
        .catch(() => {});
  });
  await once(socket.bind(0, address), 'listening');
  return socket.on('error', () => {}).address().port;
}
