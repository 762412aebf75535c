// Someone on Windows, in a folder with an awkward name that has the example operator.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';

export const COMMAND = path.resolve('dist/coracle.cjs');

export function user(t) {
  const top = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-test-')));
  const cwd = path.join(top, "José's work");
  const temporary = path.join(top, 'temp');
  for (const folder of [cwd, temporary]) fs.mkdirSync(folder);
  const save = (name, content) => fs.writeFileSync(path.join(cwd, name), content);
  const read = (name) => fs.readFileSync(path.join(cwd, name), 'utf8');
  for (const name of fs.readdirSync('examples/check')) save(name, fs.readFileSync(`examples/check/${name}`));
  const { KUBECONFIG, XDG_STATE_HOME, XDG_CACHE_HOME, ...inherited } = process.env;
  const env = { ...inherited, USERPROFILE: cwd, TEMP: temporary, TMP: temporary };
  const children = [];

  function start(file, ...args) {
    const child = spawn(file, args, { cwd, env });
    children.push(Object.assign(child, { exit: once(child, 'exit') }));
    return child;
  }

  /** A program that goes on, and whose output is read by the line. */
  function background(...command) {
    const child = start(...command);
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    return Object.assign(child, { line: async () => (await lines.next()).value });
  }

  /** Resolves to all that it printed. A command is one string, or a list where it has spaces. */
  async function coracle(command, { code = 0, input } = {}) {
    const child = start(process.execPath, COMMAND, ...(Array.isArray(command) ? command : command.split(' ')));
    child.stdin.on('error', () => {}).end(input);
    const output = (await Promise.all([text(child.stdout), text(child.stderr)])).join('');
    const [given] = await child.exit;
    assert.ok([code].flat().includes(given), `coracle ${command} exited with ${given}: ${output}`);
    return output;
  }

  const clusters = async () => JSON.parse(await coracle('ls --json')).clusters;
  t.after(async () => {
    for (const child of children) if (child.kill()) await child.exit;
    for (const { name, pid } of await clusters()) if (pid) await coracle(`down ${name}`);
    await fs.promises.rm(top, { recursive: true, maxRetries: 10 });
  });
  return { cwd, temporary, coracle, clusters, background, save, read };
}

export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function until(isMet) {
  for (const deadline = Date.now() + 60_000; !(await isMet()); await sleep(100))
    assert.ok(Date.now() < deadline, `still not ${isMet}`);
}

export function isAlive(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}
