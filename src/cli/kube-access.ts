import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../base/log.ts';
import { type Access, readAccess } from '../client/http/access.ts';
import { Transport } from '../client/http/transport.ts';
import { defaultDataDir } from './data-dir.ts';

/** The cluster that a command is about: that of `--kubeconfig`, or of KUBECONFIG, or the one that `coracle up` starts. */
export function accessFrom(given: string | undefined): Access {
  const file = given ?? (process.env.KUBECONFIG?.split(path.delimiter)[0] || path.join(defaultDataDir(), 'kubeconfig'));
  try {
    return readAccess(fs.readFileSync(file, 'utf8'), path.dirname(file));
  } catch (cause) {
    throw new Error(`cannot use the kubeconfig ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** Talks to that cluster, and hangs up. */
export function ask<T>(kubeconfig: string | undefined, talk: (transport: Transport) => Promise<T>): Promise<T> {
  const over = new AbortController();
  return talk(new Transport(accessFrom(kubeconfig), over.signal)).finally(() => over.abort());
}
