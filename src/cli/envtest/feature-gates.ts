// Only settings that leave every answer as it is are accepted.
import { DEFAULT_RELEASE } from '../../api/releases.ts';
import { own } from '../../base/json.ts';
import { parseBoolean, unsupported } from './flags.ts';

/** Gates that only a kubelet, kube-proxy, the scheduler or the logs go by. */
const FOR_OTHERS =
  /^(?:CPUManager|TopologyManager|Memory(?:Manager|QoS)|GracefulNodeShutdown|Scheduler|Win|Logging|ContextualLogging|EventedPLEG|NFTablesProxyMode|NodeSwap|QOSReserved|SystemdWatchdog|Kubelet(?:InUserNamespace|PSI|PodResources|Tracing|SeparateDiskGC|CrashLoopBackOffMax|CgroupDriverFromCRI))/;

export function checkFeatureGates(settings: readonly string[]): void {
  for (const setting of settings) {
    const [name = '', value] = setting
      .replace(/^kube:/, '')
      .split('=')
      .map((part) => part.trim());
    if (value === undefined) throw new Error(`--feature-gates: missing bool value for ${name}`);
    const byDefault = own(DEFAULT_RELEASE.gates, name);
    if (byDefault === undefined) throw new Error(`--feature-gates: unrecognized feature gate: ${name}`);
    const isOn = parseBoolean(value, `--feature-gates: ${name}`);
    // AllBeta has no position that leaves each beta gate at its default.
    if ((isOn !== byDefault && !FOR_OTHERS.test(name)) || name === 'AllBeta')
      throw unsupported(`--feature-gates=${setting}`);
  }
}
