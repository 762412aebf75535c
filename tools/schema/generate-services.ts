import fs from 'node:fs';
import { upstreamBinary } from '../upstream/binaries.ts';
import { readFiles } from './descriptors.ts';
import { readRawFile, serviceTable } from './services.ts';

const CRI = `RuntimeConfig Status Attach ContainerStatus CreateContainer Exec ExecSync ImageStatus ListContainerStats ListContainers ListPodSandbox
  PodSandboxStatus PortForward PullImage RemoveContainer RemovePodSandbox ReopenContainerLog RunPodSandbox StartContainer
  StopContainer StopPodSandbox UpdateContainerResources UpdateRuntimeConfig Version`;

const kubelet = fs.readFileSync(upstreamBinary('kubelet'));
const cri = readRawFile(kubelet, 'staging/src/k8s.io/cri-api/pkg/apis/runtime/v1/api.proto');
fs.writeFileSync('src/runtime/cri/generated/service.json', serviceTable([cri], CRI.split(/\s+/)));

const etcd = readFiles(fs.readFileSync(upstreamBinary('kube-apiserver'))).filter(({ name }) =>
  /^(kv|rpc)\.proto$/.test(name),
);
fs.writeFileSync(
  'src/storage/etcd/generated/service.json',
  serviceTable(etcd, ['Compact', 'LeaseGrant', 'Range', 'Txn', 'Watch']),
);
