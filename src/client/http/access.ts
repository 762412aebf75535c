import fs from 'node:fs';
import path from 'node:path';
import { parseYaml } from '../../codec/yaml.ts';

/** Where an API server is, and how to prove who we are. Certificates and keys are PEM. */
export interface Access {
  server: string;
  ca?: string;
  serverName?: string;
  /** Accept any certificate from the server. */
  insecure?: boolean;
  cert?: string;
  key?: string;
  token?: string;
  /** That of the context. */
  namespace?: string;
}

type Fields = Record<string, string | undefined>;

interface Kubeconfig {
  'current-context'?: string;
  contexts?: { name: string; context?: Fields }[];
  clusters?: { name: string; cluster?: Fields }[];
  users?: { name: string; user?: Fields }[];
}

const UNSUPPORTED = ['exec', 'auth-provider', 'username', 'as', 'proxy-url'];

/** The current context of a kubeconfig. The files that it names are looked for from `folder`. */
export function readAccess(kubeconfig: string, folder = '.'): Access {
  const config = (parseYaml(kubeconfig)[0]?.value ?? {}) as Kubeconfig;
  const context = config.contexts?.find(({ name }) => name === config['current-context'])?.context;
  const cluster = config.clusters?.find(({ name }) => name === context?.cluster)?.cluster;
  if (!cluster?.server) throw new Error('the kubeconfig has no current context that names a server');
  const fields = { ...config.users?.find(({ name }) => name === context?.user)?.user, ...cluster };
  const unsupported = UNSUPPORTED.find((name) => fields[name]);
  if (unsupported) throw new Error(`the kubeconfig uses ${unsupported}, which is not supported`);

  const file = (name: string): string | undefined =>
    fields[name] && fs.readFileSync(path.resolve(folder, fields[name]), 'utf8');
  const pem = (name: string): string | undefined =>
    Buffer.from(fields[`${name}-data`] ?? '', 'base64').toString() || file(name);
  return {
    server: cluster.server,
    ca: pem('certificate-authority'),
    serverName: fields['tls-server-name'],
    insecure: String(fields['insecure-skip-tls-verify']) === 'true',
    cert: pem('client-certificate'),
    key: pem('client-key'),
    namespace: context?.namespace,
    token: fields.token ?? file('tokenFile')?.trim(),
  };
}
