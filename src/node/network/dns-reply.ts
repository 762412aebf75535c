// From a DNS query to its reply.
import packet, { type Answer, type DecodedPacket, type Packet, type Question } from 'dns-packet';
import { outsideRecords } from './dns-outside.ts';
import { AUTHORITY, addressOfReverse, type Found, isInZone, reverseRecords, zoneRecords } from './dns-records.ts';
import type { Directory } from './services.ts';

const CODES = { ok: 0, malformed: 1, failure: 2, noSuchName: 3, notImplemented: 4 };
const OPCODE_BITS = 0x7800;
const PLAIN_BYTES = 512;
/** What passes any network in one piece. */
const EXTENDED_BYTES = 1232;
const STREAM_BYTES = 65_535;
const MAX_ALIASES = 5;

const EXTENSION = { type: 'OPT', name: '.', udpPayloadSize: EXTENDED_BYTES } as Answer;

export interface Zone extends Directory {
  /** Whether the address is one that only this cluster could have a name for. */
  isOurs(ip: string): boolean;
}

async function lookUp(zone: Zone, { name, type }: Question, aliases = 0): Promise<Found> {
  const ip = addressOfReverse(name);
  const reverse = ip ? reverseRecords(zone, name, ip) : [];
  if (ip && reverse.length === 0 && zone.isOurs(ip)) return undefined;
  if (reverse.length === 0 && !isInZone(name)) return outsideRecords(name, type);
  const records = ip ? reverse : zoneRecords(zone, name);
  const [alias] = records ?? [];
  if (alias?.type !== 'CNAME' || type === 'CNAME')
    return records?.filter((record) => [record.type, 'ANY'].includes(type));
  if (aliases >= MAX_ALIASES) return [alias];
  return [alias, ...((await lookUp(zone, { name: alias.data, type }, aliases + 1).catch(() => [])) ?? [])];
}

/** Most clients take the first record, so each is given another. Aliases stay in front. */
function rotated(records: Answer[]): Answer[] {
  const rest = records.filter(({ type }) => type !== 'CNAME');
  const first = Math.floor(Math.random() * rest.length);
  return [...records.filter(({ type }) => type === 'CNAME'), ...rest.slice(first), ...rest.slice(0, first)];
}

async function resolve(zone: Zone, { flags = 0, questions = [] }: DecodedPacket): Promise<[number, Answer[]?]> {
  const [question] = questions;
  if (flags & OPCODE_BITS) return [CODES.notImplemented];
  if (!question || questions.length > 1) return [CODES.malformed];
  try {
    const found = await lookUp(zone, question);
    return found ? [CODES.ok, rotated(found)] : [CODES.noSuchName];
  } catch {
    return [CODES.failure];
  }
}

/** The first records, as many as the reply has room for. */
function fitting(reply: Packet, records: Answer[], room: number): Answer[] {
  let left = room - packet.encodingLength(reply);
  return records.filter((record) => {
    left -= packet.encodingLength({ answers: [record] }) - packet.encodingLength({});
    return left >= 0;
  });
}

/** Throws if the message is no query. A reply that does not fit a datagram is cut short and says so. */
export async function replyTo(zone: Zone, message: Buffer, transport: 'udp' | 'tcp'): Promise<Buffer> {
  const query = packet.decode(message);
  if (query.type !== 'query') throw new Error('not a query');
  const [code, records = []] = await resolve(zone, query);
  const questions = query.questions?.slice(0, 1) ?? [];
  const isAuthority = isInZone(questions[0]?.name ?? '');
  const offered = query.additionals?.find((each) => each.type === 'OPT')?.udpPayloadSize;
  const room = transport === 'tcp' ? STREAM_BYTES : Math.max(PLAIN_BYTES, Math.min(offered ?? 0, EXTENDED_BYTES));
  const reply: Packet = {
    type: 'response',
    id: query.id,
    questions,
    authorities: isAuthority && records.length === 0 ? [AUTHORITY] : [],
    additionals: offered === undefined ? [] : [EXTENSION],
  };
  const answers = fitting(reply, records, room);
  const flags =
    code |
    packet.RECURSION_AVAILABLE |
    ((query.flags ?? 0) & (OPCODE_BITS | packet.RECURSION_DESIRED)) |
    (isAuthority ? packet.AUTHORITATIVE_ANSWER : 0) |
    (answers.length < records.length ? packet.TRUNCATED_RESPONSE : 0);
  return packet.encode({ ...reply, flags, answers });
}
