import { ID } from '../stage.ts';
import { someLength } from './templates.ts';

/** The deletion of the namespace comes last, because upstream then takes ten seconds or more over each step. */
function ending(random, steps) {
  const deletion = { kind: 'Namespace', name: ID, delete: {} };
  const holding = steps.filter((step) => (step.create ?? step.patch)?.metadata?.finalizers);
  // Whether a workload that outlasts its pods gets to report on them depends on the order in which kinds are swept.
  if (holding.some(({ kind }) => /Set$|Job$|Controller$/.test(kind))) return [];
  const held = holding.at(-1);
  if (!held) return [deletion];
  const { kind, name = held.create.metadata.name, nth } = held;
  return [deletion, ...(random.chance(0.7) ? [{ kind, name, nth, patch: { metadata: { finalizers: null } } }] : [])];
}

/** Draws each step from one of `sources`, beginning with the first. With `namespaceChance`, it ends the namespace too. */
export function sequenceFrom(random, sources, namespaceChance) {
  const endsNamespace = random.chance(namespaceChance);
  const length = Math.min(someLength(random), endsNamespace ? 15 : 30);
  const steps = Array.from({ length }, (_, serial) => (serial === 0 ? sources[0] : random.pick(...sources))(serial));
  return { steps: endsNamespace ? [...steps, ...ending(random, steps)] : steps };
}
