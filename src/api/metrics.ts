// The metrics API, which is not part of kube-apiserver and so not in the generated schema.
import type { KubeObject } from './object.ts';
import type { FieldRow, MessageRow, SchemaTable } from './schema-table.ts';

export const METRICS_API = 'metrics.k8s.io/v1beta1';

export type Usage = Record<string, string>;

interface Sample extends KubeObject {
  timestamp: string;
  window: string;
}

export interface PodMetrics extends Sample {
  containers: { name: string; usage: Usage }[];
}

export interface NodeMetrics extends Sample {
  usage: Usage;
}

const TYPE: FieldRow = ['', 'meta.v1.TypeMeta', 0, '', { goName: 'TypeMeta' }];

const sample = (last: FieldRow): MessageRow => ({
  fields: [
    TYPE,
    ['metadata', 'meta.v1.ObjectMeta', 1, 'o'],
    ['timestamp', 'time', 2, ''],
    ['window', 'duration', 3, ''],
    last,
  ],
});

const listOf = (kind: string): MessageRow => ({
  fields: [TYPE, ['metadata', 'meta.v1.ListMeta', 1, 'o'], ['items', `[]metrics.v1beta1.${kind}`, 2, '']],
});

export const METRICS_SCHEMA: SchemaTable = {
  packages: { 'metrics.v1beta1': { apiVersion: METRICS_API, openApi: 'io.k8s.metrics.pkg.apis.metrics.v1beta1' } },
  messages: {
    'metrics.v1beta1.ContainerMetrics': {
      fields: [
        ['name', 'string', 1, ''],
        ['usage', '{}quantity', 2, ''],
      ],
    },
    'metrics.v1beta1.NodeMetrics': sample(['usage', '{}quantity', 4, '']),
    'metrics.v1beta1.NodeMetricsList': listOf('NodeMetrics'),
    'metrics.v1beta1.PodMetrics': sample(['containers', '[]metrics.v1beta1.ContainerMetrics', 4, '']),
    'metrics.v1beta1.PodMetricsList': listOf('PodMetrics'),
  },
};
