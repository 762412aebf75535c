import { parseIp } from '../api/ip.ts';
import type { Check, Format } from '../api/validation/check.ts';
import { validateLegacyIp } from '../api/validation/ip.ts';

/** Refuses the addresses that mean something different on each machine. */
const routableIp: Format = (text) => {
  const ip = parseIp(text);
  if (!ip) return ['must be a valid IP address'];
  const { value } = ip;
  if (value === 0n) return [`may not be unspecified (${text})`];
  const [loopback, linkLocal, multicast] =
    ip.family === 4
      ? [value >> 24n === 127n, value >> 16n === 0xa9fen, value >> 8n === 0xe00000n]
      : [value === 1n, value >> 118n === 0x3fan, ((value >> 112n) & 0xff0fn) === 0xff02n];
  if (loopback) return ['may not be in the loopback range (127.0.0.0/8, ::1/128)'];
  if (linkLocal) return ['may not be in the link-local range (169.254.0.0/16, fe80::/10)'];
  return multicast ? ['may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)'] : [];
};

/** An address that traffic is sent to. */
export function validateEndpointIp(text: string, at: Check): void {
  if (validateLegacyIp(text, at)) at.format(text, routableIp);
}

/** As `routableIp`, but pods that are host processes have addresses in 127.128.0.0/9. */
export const backendIp: Format = (text) =>
  parseIp(text)?.family === 4 && Number(parseIp(text)?.value) >>> 23 === 255 ? [] : routableIp(text);
