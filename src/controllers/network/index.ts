import type { Controller } from '../../client/controller.ts';

export const networkControllers: readonly Controller[] = [];
