// Writes that the API server refused for what they held, as an operator, kubectl or Helm tells of them.
import { isError } from '../levels.ts';
import { captured, objectIn, type Signature } from './signature.ts';

const IMMUTABLE = /is immutable|updates to statefulset|pod updates may not change|may not change once set/;
/** Kubernetes' own components create these without looking first. */
const ROUTINE_CREATES =
  /mirror pod|(?:events|leases|nodes|ipaddresses)\S* "|"(?:kubernetes|kube-[-\w.]+|system[-:][^"]+)" already/;

const refusedAs = (line: string, how: string): { seen: string; key: string } => {
  const object = objectIn(line);
  const seen = `${object ?? 'An object'} was refused as ${how}`;
  // Each try of a controller has another generated name.
  return { seen, key: seen.replace(/-[bcdfghj-np-tv-xz24-9]{5} /, ' ') };
};

export const WRITES: Signature[] = [
  {
    kind: 'object-too-large',
    severity: 'warning',
    words: [
      'Too long: must have at most 1048576',
      'Too long: may not be more than 1048576',
      'trying to send message larger',
    ],
    read: (line) => ({
      ...refusedAs(line, 'too large'),
      advice: 'Keep it under 1 MiB, by splitting it or by keeping its data elsewhere.',
    }),
  },
  {
    kind: 'invalid-object',
    severity: 'warning',
    words: [
      'field is immutable',
      'updates to statefulset spec for fields',
      'strict decoding error',
      'error validating data',
      ' is invalid: ',
      ' cannot be handled as a ',
      'failed to create typed patch object',
    ],
    isInObjects: true,
    read(line) {
      if (!/" is invalid: |strict decoding|ValidationError|" cannot be handled as|typed patch/.test(line))
        return undefined;
      const isImmutable = IMMUTABLE.test(line);
      return {
        ...refusedAs(line, isImmutable ? 'a change to a field that is immutable' : 'invalid'),
        quoteAfter:
          / is invalid: |decoding error: |validating data: | cannot be handled as a \w+: |typed patch object /,
        advice: isImmutable
          ? 'Leave the field as it is, or delete the object and create it again.'
          : 'Correct the field that the message names.',
      };
    },
  },
  {
    kind: 'invalid-object',
    severity: 'warning',
    words: ['resourceVersion should not be set on objects to be created'],
    read: () => ({
      seen: 'A create was refused, since the object had a resourceVersion',
      advice: 'Clear the resourceVersion and the uid of an object that is copied.',
    }),
  },
  {
    kind: 'already-exists',
    severity: 'warning',
    words: ['" already exists'],
    isInObjects: true,
    read(line) {
      const object = captured(/(?<![-\w.])([a-z][-a-z\d.]*s "[-\w.:]+") already exists/, line)?.replaceAll('"', '');
      if (!object || !isError(line) || ROUTINE_CREATES.test(line)) return undefined;
      const isLeaving = line.includes('object is being deleted');
      return {
        seen: `A create was refused, since the object ${isLeaving ? 'was still being deleted' : 'existed already'}`,
        item: object,
        // A controller's cache lags behind its own create, so it may try once or twice more.
        isMinor: /Error from server|FAILED/.test(line) ? undefined : ({ lines }) => lines < 3,
        advice: isLeaving
          ? 'Wait until it is gone. If it stays, look at its finalizers.'
          : "Apply it, or update the one that is there. If a controller does not see it, check its cache's selectors and namespaces.",
      };
    },
  },
];
