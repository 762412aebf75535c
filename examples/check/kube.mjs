// Just enough of a Kubernetes client for the example, which then needs no packages. It reads only Coracle's own kubeconfigs.
import fs from 'node:fs';
import http2 from 'node:http2';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';

const kubeconfig = fs.readFileSync(process.env.KUBECONFIG, 'utf8');
const field = (name) => new RegExp(`${name}: (\\S+)`).exec(kubeconfig)[1];
const [ca, cert, key] = ['certificate-authority', 'client-certificate', 'client-key'].map((name) =>
  atob(field(`${name}-data`)),
);
const session = http2.connect(field('server'), { ca, cert, key });

const open = (method, path, type = 'application/json') =>
  session.request({ ':method': method, ':path': path, 'content-type': type, 'user-agent': 'database-operator' });

/** Resolves to undefined for a GET or DELETE of what is not there. */
export async function send(method, path, body, type) {
  const answer = await json(open(method, path, type).end(body && JSON.stringify(body)));
  if (answer.kind !== 'Status' || answer.status === 'Success') return answer;
  if (answer.code === 404 && (method === 'GET' || method === 'DELETE')) return undefined;
  throw new Error(`${method} ${path}: ${answer.message}`);
}

/** As client-go's informers do, it starts from whatever version the server has at hand. Resolves to the cache. */
export async function inform(path, onChange) {
  const { items, metadata } = await send('GET', `${path}?resourceVersion=0`);
  const cache = new Map();
  const take = (type, object) => {
    const name = `${object.metadata.namespace}/${object.metadata.name}`;
    if (type === 'DELETED') cache.delete(name);
    else cache.set(name, object);
    setImmediate(onChange, object, type);
  };
  for (const object of items) take('ADDED', object);
  createInterface(open('GET', `${path}?watch=1&resourceVersion=${metadata.resourceVersion}`))
    .on('line', (line) => take(JSON.parse(line).type, JSON.parse(line).object))
    .on('close', () => process.exit(1));
  return cache;
}
