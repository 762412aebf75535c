import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { KUBERNETES_VERSION, shortVersion } from '../api/version.ts';
import { own } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { defineCheck } from './check.ts';
import { defineClock } from './clock.ts';
import { defineDiagnose } from './diagnose.ts';
import { defineDown } from './down.ts';
import { defineEnvtest } from './envtest/index.ts';
import { STAND_INS } from './envtest/stand-ins.ts';
import { defineExec } from './exec.ts';
import { defineExplain } from './explain.ts';
import { defineFault } from './fault.ts';
import { defineHistory } from './history.ts';
import { defineKubeconfig } from './kubeconfig.ts';
import { defineLs } from './ls.ts';
import { defineNode } from './node.ts';
import { complain } from './output.ts';
import { defineSettle } from './settle.ts';
import { defineSimulate } from './simulate.ts';
import { defineSnapshot } from './snapshot.ts';
import { defineStdio } from './stdio/index.ts';
import { defineUp } from './up.ts';

const program = new Command('coracle')
  .description(`A real Kubernetes ${shortVersion(KUBERNETES_VERSION)} cluster in one npm package`)
  .version(`${manifest.version} (Kubernetes ${KUBERNETES_VERSION})`)
  .configureOutput({ outputError: (text) => complain(text.replace(/^error: /, '')) });
defineUp(program);
defineDown(program);
defineLs(program);
defineKubeconfig(program);
defineExec(program);
defineCheck(program);
defineEnvtest(program);
defineNode(program);
defineClock(program);
defineSettle(program);
defineSimulate(program);
defineFault(program);
defineSnapshot(program);
defineHistory(program);
defineExplain(program);
defineDiagnose(program);
defineStdio(program);

// A reader that has gone away, such as `head`, is no reason to lose the cluster.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

// The scripts that `coracle envtest` writes call back with upstream's flags, which are not commander's to parse.
const [, , first, name = '', ...args] = process.argv;
const standIn = first === 'stand-in' ? own(STAND_INS, name) : undefined;

(standIn?.(args) ?? program.parseAsync()).catch((error) => {
  complain(messageOf(error));
  process.exitCode = 1;
});
