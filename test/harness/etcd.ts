import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { freePort } from '../../tools/upstream/start.ts';
import { scratchFolder } from './programs.ts';

/** An etcd cluster on loopback, killed after the test. `gidOf` gives each member a group that a firewall can match. */
export async function startEtcd(size = 1, { flags = [], scheme = 'http', gidOf = () => undefined } = {}) {
  const folder = scratchFolder();
  const members = [];
  for (let index = 0; index < size; index++) {
    const port = await freePort();
    const peerPort = await freePort();
    const url = `${scheme}://127.0.0.1:${port}`;
    const peer = `http://127.0.0.1:${peerPort}`;
    const member = {
      port,
      peerPort,
      url,
      peer,
      start() {
        const own = [
          `--name=m${index}`,
          `--data-dir=${folder}/${index}`,
          `--listen-client-urls=${url}`,
          `--advertise-client-urls=${url}`,
        ];
        const peers = [
          `--listen-peer-urls=${peer}`,
          `--initial-advertise-peer-urls=${peer}`,
          `--initial-cluster=${members.map((each, at) => `m${at}=${each.peer}`)}`,
        ];
        member.child = spawn(upstreamBinary('etcd'), [...own, ...peers, ...flags], {
          stdio: 'ignore',
          gid: gidOf(index),
        });
      },
      kill: () => member.child.kill('SIGKILL') && once(member.child, 'exit'),
    };
    members.push(member);
  }
  for (const member of members) member.start();
  onTestFinished(() => Promise.all(members.map((member) => member.kill())));
  return members;
}
