// What a runtime says of itself. An older one ignores a field that it does not know, so it has to be asked first.
import { GrpcError } from '../../streams/grpc.ts';
import type { CriClient } from './client.ts';

const UNIMPLEMENTED = 12;

export interface RuntimeFeatures {
  /** The cgroup under which pods go. With the systemd driver it must be a slice. */
  cgroupParent: string;
  recursiveReadOnly: boolean;
  supplementalGroupsPolicy: boolean;
}

interface ContainerdConfig {
  systemdCgroup?: boolean;
  containerd?: { defaultRuntimeName?: string; runtimes?: Record<string, { options?: { SystemdCgroup?: boolean } }> };
}

/** containerd 1 has no call for its driver, but shows its configuration. */
function configuresSystemd(text = '{}'): boolean {
  const { systemdCgroup, containerd }: ContainerdConfig = JSON.parse(text);
  return Boolean(systemdCgroup || containerd?.runtimes?.[containerd.defaultRuntimeName ?? '']?.options?.SystemdCgroup);
}

export async function runtimeFeaturesOf(cri: Pick<CriClient, 'call'>): Promise<RuntimeFeatures> {
  const { info, runtimeHandlers, features } = await cri.call('Status', { verbose: true });
  const config = await cri.call('RuntimeConfig', {}).catch((error) => {
    if (!(error instanceof GrpcError && error.code === UNIMPLEMENTED)) throw error;
  });
  const usesSystemd = config?.linux ? !config.linux.cgroupDriver : configuresSystemd(info?.config);
  return {
    cgroupParent: usesSystemd ? '/coracle.slice' : '/coracle',
    recursiveReadOnly: runtimeHandlers?.find(({ name }) => !name)?.features?.recursiveReadOnlyMounts === true,
    supplementalGroupsPolicy: features?.supplementalGroupsPolicy === true,
  };
}
