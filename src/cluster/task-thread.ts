// The program of a thread that performs one heavy task.
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { mutationEvaluation } from '../admission/mutating-policy/evaluate.ts';
import { policyEvaluation } from '../admission/policy/evaluate.ts';
import { matchConditions } from '../admission/webhooks/conditions.ts';
import type { Ask, Task } from '../registry/tasks/task.ts';
import type { Assignment } from '../registry/tasks/thread.ts';
import { conditionSources } from '../resources/admissionregistration/expressions.ts';
import { mutationSources } from '../resources/admissionregistration/mutating-policy.ts';
import { policySources } from '../resources/admissionregistration/policy-spec.ts';
import { ruleSources, structure } from '../resources/apiextensions/schema-tasks.ts';
import { rules, values } from '../resources/custom/tasks.ts';
import { deviceSelection } from './device-selection.ts';

const TASKS = [
  deviceSelection,
  policyEvaluation,
  matchConditions,
  conditionSources,
  policySources,
  mutationSources,
  mutationEvaluation,
  ruleSources,
  structure,
  rules,
  values,
];
const { name, input, release, questions, answered } = workerData as Assignment;

function ask(...question: unknown[]): unknown {
  Atomics.store(answered, 0, 0);
  questions.postMessage(question);
  Atomics.wait(answered, 0, 0);
  return receiveMessageOnPort(questions)?.message;
}

const task = TASKS.find((each) => each.name === name) as Task<unknown, unknown, Ask>;
void task.load().then((run) => parentPort?.postMessage(run(input, ask, release)));
