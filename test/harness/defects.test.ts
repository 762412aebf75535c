import { expect, test } from 'vitest';
import { statusOf } from '../../src/apiserver/failure.ts';
import { silentLog } from '../../src/base/log.ts';
import { inspectOutput, takeDefects } from './defects.ts';

const answerTo = (fault) => {
  try {
    fault();
  } catch (error) {
    return statusOf(error, silentLog);
  }
};

test.fails('a test fails if a 500 carried a JavaScript error, although it expected the 500', () => {
  expect(answerTo(() => ({}).a.b).code).toBe(500);
});

test('the same is found in the output of another process', () => {
  const { message } = answerTo(() => ({}).a.b);
  expect(takeDefects()).toHaveLength(1);
  inspectOutput(`ready\nError from server: ${message}\n`);
  expect(takeDefects()).toEqual([`Error from server: ${message}`]);
});

test('a failure of the disk is no defect', () => {
  expect(statusOf(new Error('no space left on device'), silentLog).code).toBe(500);
  expect(takeDefects()).toEqual([]);
});
