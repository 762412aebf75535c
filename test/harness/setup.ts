// Runs before every test file.
import { afterAll, beforeEach, expect } from 'vitest';
import { takeDefects } from './defects.ts';

const expectNone = () => expect(takeDefects(), 'JavaScript errors that Coracle caught').toEqual([]);

// The first to be registered runs last, after the test's own clusters have stopped.
beforeEach(({ onTestFinished }) => onTestFinished(expectNone));
afterAll(expectNone);
