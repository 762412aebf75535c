import type { PersistentVolume, PersistentVolumeClaim } from '../../api/generated/core-v1.ts';
import type { Column } from '../../registry/resource.ts';
import { storageClassOf } from '../../rules/volumes.ts';
import { ageColumn, nameColumn } from '../columns.ts';

type Either = Column<PersistentVolume | PersistentVolumeClaim>;

const MODES = { ReadWriteOnce: 'RWO', ReadOnlyMany: 'ROX', ReadWriteMany: 'RWX', ReadWriteOncePod: 'RWOP' };

const abbreviated = (modes: string[] = []): string =>
  Object.entries(MODES)
    .flatMap(([mode, short]) => (modes.includes(mode) ? short : []))
    .join(',');

const statusColumn: Either = {
  name: 'Status',
  cell: ({ metadata, status }) => (metadata.deletionTimestamp ? 'Terminating' : status.phase),
};
const classColumns: Either[] = [
  { name: 'StorageClass', cell: (object) => storageClassOf(object) ?? '' },
  { name: 'VolumeAttributesClass', cell: ({ spec }) => spec.volumeAttributesClassName ?? '<unset>' },
];
const modeColumn: Either = { name: 'VolumeMode', priority: 1, cell: ({ spec }) => spec.volumeMode };

export const volumeColumns: Column<PersistentVolume>[] = [
  nameColumn,
  { name: 'Capacity', cell: ({ spec }) => spec.capacity?.storage },
  { name: 'Access Modes', cell: ({ spec }) => abbreviated(spec.accessModes) },
  { name: 'Reclaim Policy', cell: ({ spec }) => spec.persistentVolumeReclaimPolicy },
  statusColumn,
  {
    name: 'Claim',
    cell: ({ spec: { claimRef } }) => (claimRef ? `${claimRef.namespace ?? ''}/${claimRef.name ?? ''}` : ''),
  },
  ...classColumns,
  { name: 'Reason', cell: ({ status }) => status.reason ?? '' },
  ageColumn,
  modeColumn,
];

export const claimColumns: Column<PersistentVolumeClaim>[] = [
  nameColumn,
  statusColumn,
  { name: 'Volume', cell: ({ spec }) => spec.volumeName ?? '' },
  { name: 'Capacity', cell: ({ spec, status }) => (spec.volumeName ? (status.capacity?.storage ?? '0') : '') },
  { name: 'Access Modes', cell: ({ spec, status }) => (spec.volumeName ? abbreviated(status.accessModes) : '') },
  ...classColumns,
  ageColumn,
  modeColumn,
];
