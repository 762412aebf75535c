import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../base/log.ts';
import { type Access, readAccess } from '../client/http/access.ts';
import { type HttpRequest, Transport } from '../client/http/transport.ts';
import type { TargetFlags } from './flags.ts';
import { execKubeconfig } from './inside-exec.ts';
import { findRunning } from './running.ts';

export function accessFrom(file: string): Access {
  try {
    return readAccess(fs.readFileSync(file, 'utf8'), path.dirname(file));
  } catch (cause) {
    throw new Error(`cannot use the kubeconfig ${file}: ${messageOf(cause)}`, { cause });
  }
}

export async function kubeconfigOf({ kubeconfig, name }: TargetFlags): Promise<string> {
  if (kubeconfig && name) throw new Error('give --kubeconfig or --name, not both');
  const given =
    name === undefined &&
    (kubeconfig ?? process.env.KUBECONFIG?.split(path.delimiter).find(Boolean) ?? execKubeconfig());
  const file = given || (await findRunning({ name }))?.kubeconfig;
  if (file) return file;
  throw new Error(name ? `no cluster named ${name} is running` : 'no cluster is running; give its kubeconfig');
}

/** Talks to the cluster that a command is about, and hangs up. */
export async function ask<T>(target: TargetFlags, talk: (transport: Transport) => Promise<T>): Promise<T> {
  const over = new AbortController();
  return talk(new Transport(accessFrom(await kubeconfigOf(target)), over.signal)).finally(() => over.abort());
}

export const call = <T>(target: TargetFlags, request: HttpRequest): Promise<T> =>
  ask(target, (transport) => transport.call<T>(request));
