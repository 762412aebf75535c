// A JavaScript error that Coracle caught and turned into an answer, such as a 500, is a defect whatever the test expected.
import { subscribe } from 'node:diagnostics_channel';

/** How the engine words its errors. */
const ENGINE_WORDS =
  /Cannot (read|set|destructure) propert|Cannot (assign to read only|add|delete) property|is not (a function|iterable|defined|a constructor)\b|before initialization|Cannot convert .* to|Cannot mix BigInt|Maximum call stack|Invalid (array|string) length|Invalid time value/;

/** One of the built-in components has stepped outside its upstream role. */
const OUTSIDE_ROLE =
  /User "system:(serviceaccount:kube-system:[\w-]+|kube-(scheduler|proxy|controller-manager)|node:node-\d+)" cannot /;

const seen = [];
const heard = new WeakSet();
subscribe('coracle:caught', (error) => {
  // One error may be both logged and answered.
  if (heard.has(error)) return;
  // Coracle throws these classes too, at a caller's bad arguments, but never lets one become a request's answer.
  const isAnswered = /^(Type|Range|Reference)Error$/.test(error.name) && new Error().stack.includes('statusOf');
  if (isAnswered || ENGINE_WORDS.test(error.message) || OUTSIDE_ROLE.test(error.message)) {
    heard.add(error);
    seen.push(error.stack);
  }
});

/** Looks for defects in what a process printed or answered. */
export function inspectOutput(text) {
  seen.push(...text.split('\n').filter((line) => ENGINE_WORDS.test(line)));
}

/** Those since the last call. */
export const takeDefects = () => seen.splice(0);
