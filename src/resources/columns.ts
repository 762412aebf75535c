import type { KubeObject } from '../api/object.ts';
import { age } from '../api/time.ts';
import type { Column } from '../registry/resource.ts';

export const nameColumn: Column<KubeObject> = {
  name: 'Name',
  format: 'name',
  cell: (object) => object.metadata.name,
};

export const ageColumn: Column<KubeObject> = {
  name: 'Age',
  cell: (object, now) => age(object.metadata.creationTimestamp, now),
};

export const orNone = (text: string | undefined): string => text || '<none>';
