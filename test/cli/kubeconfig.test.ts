import { expect, test } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { WHO_AM_I } from '../harness/access.ts';
import { run, scratchFolder, up } from '../harness/programs.ts';

const kubeconfig = (dataDir, ...flags) =>
  run(process.execPath, [COMMAND, 'kubeconfig', '--data-dir', dataDir, ...flags]);

test('prints kubeconfigs for a cluster, running or not', async () => {
  const dataDir = scratchFolder();
  const cluster = await up('--api-only', '--data-dir', dataDir);
  const connection = connect((await kubeconfig(dataDir, '--user', 'jane', '--group', 'a', '--group', 'b,c')).stdout);
  const { body } = await connection.send('POST', WHO_AM_I, {}).finally(connection.close);
  expect(JSON.parse(body).status.userInfo).toMatchObject({
    username: 'jane',
    groups: ['a', 'b,c', 'system:authenticated'],
  });
  await cluster.stop('SIGINT');
  expect((await kubeconfig(dataDir)).stdout).toBe(cluster.kubeconfig);
});

test('says what is missing', async () => {
  const refused = (text) => ({ code: 1, stdout: '', stderr: expect.stringContaining(text) });
  expect(await kubeconfig(scratchFolder())).toEqual(refused('no cluster has been started in it'));
  expect(await kubeconfig(scratchFolder(), '--group', 'a')).toEqual(refused('--group needs --user'));
});
