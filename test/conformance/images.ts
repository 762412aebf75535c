// Stand-ins for the images that the specs name, since the lab has no route to a registry.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';

const E2E = 'gcr.io/kubernetes-e2e-test-images';
const LAYERS = ['busybox.tar', 'files.tar'];
const PAGES = '/usr/local/apache2/htdocs';
const SERVERS = ['httpd:2.4.38-alpine', 'httpd:2.4.39-alpine', 'nginx:1.14-alpine', 'nginx:1.15-alpine'];

/** All but busybox have the same files, and differ in what they run. */
const IMAGES = [
  {
    names: ['k8s.gcr.io/e2e-test-images/agnhost:2.21', `${E2E}/jessie-dnsutils:1.0`],
    Entrypoint: ['/agnhost'],
    Cmd: ['pause'],
  },
  { names: ['k8s.gcr.io/pause:3.2'], Entrypoint: ['/pause'] },
  { names: ['busybox:1.29'], Layers: ['busybox.tar'], Cmd: ['sh'] },
  { names: ['k8s.gcr.io/etcd:3.4.13-0'], Cmd: ['etcd'] },
  { names: [`${E2E}/nautilus:1.0`], Cmd: ['/agnhost', 'test-webserver'] },
  { names: [`${E2E}/nonewprivs:1.0`], Cmd: ['/usr/local/bin/nnp'] },
  { names: [`${E2E}/sample-apiserver:1.17`], Entrypoint: ['/sample-apiserver'] },
  { names: SERVERS, Cmd: ['sh', '-c', `trap exit TERM; httpd -f -h ${PAGES} & wait`] },
];

/** This machine's programs, by their names in an image. The shell is bash, since busybox's would run its own `nc`. */
const PROGRAMS = { bash: 'bash', sh: 'bash', curl: 'curl', dig: 'dig', getent: 'getent', nc: 'nc.openbsd' };

function writeFiles(root, suite) {
  const write = (file, content, mode = 0o755) => {
    const target = path.join(root, file);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, content);
    fs.chmodSync(target, mode);
  };
  const copy = (file, source, mode = 0o755) => write(file, fs.readFileSync(source), mode);
  for (const [name, program] of Object.entries(PROGRAMS)) {
    copy(`bin/${name}`, `/usr/bin/${program}`);
    const libraries = execFileSync('ldd', [`/usr/bin/${program}`], { encoding: 'utf8' }).match(/\/\S+/g);
    for (const library of libraries) copy(library, library);
  }
  copy('agnhost', `${suite}/bin/agnhost`);
  fs.symlinkSync('agnhost', `${root}/agnhost-2`);
  for (const file of ['localhost.crt', 'localhost.key']) copy(file, `${suite}/src/test/images/agnhost/porter/${file}`);
  copy('sample-apiserver', `${suite}/bin/sample-apiserver`);
  copy('usr/local/bin/etcd', upstreamBinary('etcd'));
  copy('usr/local/bin/nnp', `${suite}/bin/nnp`, 0o6755);
  write('pause', '#!/bin/sh\ntrap "exit 0" TERM INT; sleep 2147483647 & wait\n');
  write(`${PAGES}/index.html`, 'It works!\n');
  write('data.json', '{"image": "nautilus.jpg"}');
}

const digestOf = (file) => `sha256:${createHash('sha256').update(fs.readFileSync(file)).digest('hex')}`;

/** Writes one archive in the format of `docker save`, on top of the lab's busybox, and returns its path. */
export function buildImages(suite, lab) {
  const folder = `${lab}/images`;
  fs.mkdirSync(folder);
  writeFiles(`${lab}/files`, suite);
  execFileSync('tar', ['-C', `${lab}/files`, '--owner=0', '--group=0', '-cf', `${folder}/files.tar`, '.']);
  fs.copyFileSync(`${lab}/layer.tar`, `${folder}/busybox.tar`);
  const digests = new Map(LAYERS.map((layer) => [layer, digestOf(`${folder}/${layer}`)]));
  const manifest = IMAGES.map(({ names, Layers = LAYERS, ...command }, index) => {
    const rootfs = { type: 'layers', diff_ids: Layers.map((layer) => digests.get(layer)) };
    const config = { Env: ['PATH=/bin:/usr/local/bin'], ...command };
    fs.writeFileSync(`${folder}/${index}.json`, JSON.stringify({ architecture: 'amd64', os: 'linux', config, rootfs }));
    return { Config: `${index}.json`, RepoTags: names, Layers };
  });
  fs.writeFileSync(`${folder}/manifest.json`, JSON.stringify(manifest));
  execFileSync('tar', ['-C', folder, '-cf', `${lab}/images.tar`, ...fs.readdirSync(folder)]);
  return `${lab}/images.tar`;
}
