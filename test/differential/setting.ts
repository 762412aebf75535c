// The release, gates and API switches of both servers. They are chosen before any family is loaded.
import { releaseOf } from '../../src/api/releases/index.ts';
import { DEFAULT_VERSION } from '../../src/api/version.ts';

export const setting = {};

export const chosenRelease = () =>
  releaseOf(setting.kubernetesVersion ?? DEFAULT_VERSION, setting.featureGates, setting.runtimeConfig);

/** Messages are worded as the newest release words them. */
export const sparesWording = ({ kubernetesVersion = DEFAULT_VERSION } = {}) => kubernetesVersion !== DEFAULT_VERSION;
