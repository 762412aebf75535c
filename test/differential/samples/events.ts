const TIME = '2020-01-01T00:00:00Z';
const eventTime = '2020-01-01T00:00:00.000000Z';
const about = { kind: 'Pod', namespace: 'other', name: 'p', uid: 'u', apiVersion: 'v1', fieldPath: 'spec' };
const common = {
  kind: 'Event',
  eventTime,
  series: { count: 2, lastObservedTime: eventTime },
  reportingInstance: 'i',
  action: 'a',
  reason: 'r',
  type: 'Normal',
  related: { name: 'r' },
};

export const samples = [
  {
    ...common,
    apiVersion: 'v1',
    metadata: { name: 'core' },
    involvedObject: about,
    message: 'm',
    reportingComponent: 'a.io/c',
    source: { component: 'c', host: 'h' },
    firstTimestamp: TIME,
    lastTimestamp: TIME,
    count: 2,
  },
  {
    ...common,
    apiVersion: 'events.k8s.io/v1',
    metadata: { name: 'new' },
    regarding: about,
    note: 'n',
    reportingController: 'a.io/c',
  },
];
