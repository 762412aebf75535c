import type { Container } from '../api/generated/core-v1.ts';
import { quote } from '../api/go-format.ts';

/** Why the probe of a simulated container fails, where no amount of waiting would change that. */
export const NEVER_READY = 'the simulated container never gets ready';

/** Throws in a kubelet's words, which come from its last try, at reading the name as a number. */
export function probePortOf({ ports }: Container, port: number | string): number {
  const number = typeof port === 'number' ? port : ports?.find(({ name }) => name === port)?.containerPort;
  if (!number) throw new Error(`strconv.Atoi: parsing ${quote(String(port))}: invalid syntax`);
  return number;
}
