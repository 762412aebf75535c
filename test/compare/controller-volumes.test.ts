import { comparisons } from '../harness/compare.ts';
import { claim, eventOf, mounting, STORAGE, VOLUMES, versionless, volume } from '../harness/volumes.ts';
import { pod } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, {
  controllers: true,
  nodes: 2,
  addOns: ['local-provisioner-controller'],
  managerFlags: ['--pvclaimbinder-sync-period=1s'],
});

function storage(api) {
  const claims = api.path('v1', 'persistentvolumeclaims');
  const show = async (path, name, phase) => {
    const object = await api.until(`${path}/${name}`, ({ status }) => status?.phase === phase);
    api.note(`${name} ${phase}`, versionless(object));
    return object;
  };
  return {
    claims,
    showClaim: (name, phase) => show(claims, name, phase),
    showVolume: (name, phase) => show(VOLUMES, name, phase),
    showEvent: async (...which) => api.note('event', await eventOf(api, ...which)),
    async offer(...volumes) {
      for (const each of volumes) await api.quiet.post(VOLUMES, each);
      for (const { metadata } of volumes)
        await api.until(`${VOLUMES}/${metadata.name}`, ({ status }) => status.phase === 'Available');
    },
  };
}

compare('claims are bound to the volumes that suit them best, and volumes are reclaimed', async (api) => {
  const { claims, offer, showClaim, showVolume, showEvent } = storage(api);
  const policy = (persistentVolumeReclaimPolicy) => ({ persistentVolumeReclaimPolicy });
  const local = { hostPath: undefined, csi: { driver: 'a.example.com', volumeHandle: 'h' } };
  await offer(
    volume('tiny', 'a', '500Mi'),
    volume('versatile', 'a', '1Gi', { accessModes: ['ReadWriteOnce', 'ReadWriteMany'] }),
    volume('close', 'a', '2Gi'),
    volume('large', 'a', '9Gi', policy('Delete'), { size: 'large' }),
    volume('block', 'a', '1Gi', { volumeMode: 'Block', ...local, ...policy('Recycle') }),
    volume('promised', 'b', '5Gi', { claimRef: { namespace: api.ns, name: 'heir' } }),
    volume('shared', 'c', '1Gi', {
      hostPath: undefined,
      nfs: { server: 'nfs.invalid', path: '/' },
      ...policy('Delete'),
    }),
  );
  for (const each of [
    claim('picky', 'a', '1Gi', { selector: { matchLabels: { size: 'large' } } }),
    claim('plain', 'a'),
    claim('raw', 'a', '1Gi', { volumeMode: 'Block' }),
    claim('heir', 'a'),
    claim('named', 'c', '1Gi', { volumeName: 'shared' }),
  ]) {
    await api.quiet.post(claims, each);
    await showVolume((await showClaim(each.metadata.name, 'Bound')).spec.volumeName, 'Bound');
  }
  await api.quiet.post(claims, claim('greedy', 'a', '1Gi', { volumeName: 'tiny' }));
  await api.quiet.post(claims, claim('second', 'a', '1Gi', { volumeName: 'close' }));
  await showEvent('greedy', 'VolumeMismatch');
  await showEvent('second', 'FailedBinding');

  for (const name of ['picky', 'plain', 'raw', 'named']) await api.quiet.delete(`${claims}/${name}`);
  await showVolume('close', 'Released');
  for (const name of ['large', 'shared', 'block']) await showVolume(name, 'Failed');
  await showEvent('large', 'VolumeFailedDelete', 'default');
  await api.quiet.patch(`${VOLUMES}/close`, 'merge', { spec: { claimRef: null } });
  await showClaim('second', 'Bound');

  await api.quiet.delete(`${VOLUMES}/promised`);
  await showVolume('promised', 'Bound');
  await api.quiet.patch(`${VOLUMES}/promised`, 'merge', { metadata: { finalizers: null } });
  await showClaim('heir', 'Lost');
  await showEvent('heir', 'ClaimLost');
});

compare('a claim says what it waits for', async (api) => {
  const { claims, showClaim, showEvent } = storage(api);
  const classes = `${STORAGE}/storageclasses`;
  const setDefault = (value) =>
    api.quiet.patch(`${classes}/standard`, 'merge', {
      metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': value } },
    });
  const provisioners = {
    external: 'example.com/disks',
    none: 'kubernetes.io/no-provisioner',
    ebs: 'kubernetes.io/aws-ebs',
  };
  for (const [name, provisioner] of Object.entries(provisioners))
    await api.quiet.post(classes, { metadata: { name }, provisioner });
  const reasons = {
    external: 'ExternalProvisioning',
    ebs: 'ExternalProvisioning',
    none: 'ProvisioningFailed',
    missing: 'ProvisioningFailed',
    standard: 'WaitForFirstConsumer',
  };
  for (const [name, reason] of Object.entries(reasons)) {
    await api.quiet.post(claims, claim(name, name));
    await showEvent(name, reason);
    await showClaim(name, 'Pending');
  }
  await api.quiet.post(
    api.path('v1', 'pods'),
    pod('stuck', { ...mounting('standard'), nodeSelector: { no: 'where' } }),
  );
  await showEvent('standard', 'WaitForPodScheduled');

  await setDefault('false');
  await api.until(`${classes}/standard`, ({ metadata }) => Object.values(metadata.annotations)[0] === 'false');
  await api.quiet.post(claims, claim('classless'));
  await showEvent('classless', 'FailedBinding');
  await setDefault('true');
  await showEvent('classless', 'WaitForFirstConsumer');
  await showClaim('classless', 'Pending');
});

compare('a volume is provisioned for a pod, expanded and deleted', async (api) => {
  const { claims, showClaim, showVolume, showEvent } = storage(api);
  const pods = api.path('v1', 'pods');
  const volumeClaimTemplate = { metadata: { labels: { a: 'b' } }, spec: claim('').spec };
  const volumes = [...mounting('data').volumes, { name: 'scratch', ephemeral: { volumeClaimTemplate } }];
  await api.quiet.post(claims, claim('data'));
  await api.quiet.post(pods, pod('web', { volumes, nodeSelector: { 'kubernetes.io/hostname': 'node-2' } }));
  await api.until(`${pods}/web`, ({ status }) => status.phase === 'Running');
  const { volumeName } = (await showClaim('data', 'Bound')).spec;
  await showVolume(volumeName, 'Bound');
  await showClaim('web-scratch', 'Bound');

  await api.quiet.patch(`${claims}/data`, 'merge', { spec: { resources: { requests: { storage: '2Gi' } } } });
  await api.until(`${claims}/data`, ({ status }) => status.capacity.storage === '2Gi');
  await showVolume(volumeName, 'Bound');

  await api.quiet.post(claims, claim('thief-scratch'));
  await api.quiet.post(pods, pod('thief', { volumes: volumes.slice(1) }));
  await showEvent('thief', 'FailedBinding');
  await showEvent('thief', 'FailedScheduling');

  await api.quiet.delete(`${claims}/data`);
  await showClaim('data', 'Bound');
  await api.quiet.delete(`${pods}/web`);
  for (const path of [`${VOLUMES}/${volumeName}`, `${claims}/web-scratch`])
    await api.later(path, (_, status) => status === 404);
});

compare('a CSI volume is attached to one node at a time', async (api) => {
  const { claims, offer, showClaim, showEvent } = storage(api);
  const pods = api.path('v1', 'pods');
  const attachments = `${STORAGE}/volumeattachments`;
  await api.quiet.post(`${STORAGE}/storageclasses`, {
    metadata: { name: 'csi' },
    provisioner: 'b.example.com',
    allowVolumeExpansion: true,
  });
  await offer(
    volume('disk', 'csi', '1Gi', { hostPath: undefined, csi: { driver: 'b.example.com', volumeHandle: 'd1' } }),
  );
  await api.quiet.post(claims, claim('disk', 'csi'));
  await showClaim('disk', 'Bound');
  const attachedTo = async (node) => {
    const { items } = await api.until(
      attachments,
      (body) => body.items.map(({ spec }) => spec.nodeName).join() === node,
    );
    api.note('attachments', items.map(versionless));
    return items[0].metadata.name;
  };
  await api.quiet.post(pods, pod('first', { ...mounting('disk'), nodeName: 'node-1' }));
  await api.quiet.patch(`${attachments}/${await attachedTo('node-1')}/status`, 'merge', { status: { attached: true } });
  api.note(
    'node',
    (await api.until('/api/v1/nodes/node-1', ({ status }) => status.volumesAttached)).status.volumesAttached,
  );
  await showEvent('first', 'SuccessfulAttachVolume');
  await api.quiet.post(pods, pod('next', { ...mounting('disk'), nodeName: 'node-2' }));
  await showEvent('next', 'FailedAttachVolume');
  await api.quiet.delete(`${pods}/first?gracePeriodSeconds=0`);
  await attachedTo('node-2');
  await api.until('/api/v1/nodes/node-1', ({ status }) => !status.volumesAttached);
  await api.quiet.patch(`${claims}/disk`, 'merge', { spec: { resources: { requests: { storage: '2Gi' } } } });
  await showEvent('disk', 'ExternalExpanding');
});
