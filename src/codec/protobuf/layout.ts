import type { Field, Shape } from '../../api/shape.ts';

/** Whether a list is a message of its own, with the items in field 1: the values of maps are, and `Verbs` is. */
export const isWrappedList = (shape: Shape, field?: Field): boolean =>
  shape.type === 'list' && (!field || field.facts.goType === 'v1.Verbs');

/** What every protobuf body begins with. */
export const MAGIC = Buffer.from('k8s\0');
