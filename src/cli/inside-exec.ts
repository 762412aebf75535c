// How a command knows that it runs inside `coracle exec`. KUBECONFIG cannot say, since many users always have it set.
export const EXEC_VARIABLE = 'CORACLE_EXEC_KUBECONFIG';

/** The administrator's kubeconfig for the cluster of the `exec` around this process, if there is one. */
export const execKubeconfig = (): string | undefined => process.env[EXEC_VARIABLE] || undefined;
