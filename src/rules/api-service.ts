import type { APIService, APIServiceCondition, APIServiceStatus } from '../api/generated/apiregistration-v1.ts';
import { formatTime } from '../api/time.ts';

/** An `Available` condition, without its time. */
export type Availability = Required<Pick<APIServiceCondition, 'status' | 'reason' | 'message'>>;

export const API_SERVICES = 'apiregistration.k8s.io/apiservices';

export const LOCAL: Availability = {
  status: 'True',
  reason: 'Local',
  message: 'Local APIServices are always available',
};

export const availabilityOf = ({ status }: Pick<APIService, 'status'>): APIServiceCondition | undefined =>
  status.conditions?.find(({ type }) => type === 'Available');

export function withAvailability(old: APIServiceStatus, next: Availability, now: number): APIServiceStatus {
  const earlier = availabilityOf({ status: old });
  const { status, reason, message } = next;
  const lastTransitionTime = earlier?.status === status ? earlier.lastTransitionTime : formatTime(now);
  const condition = { type: 'Available', status, lastTransitionTime, reason, message };
  const conditions = old.conditions ?? [];
  return {
    conditions: earlier ? conditions.map((each) => (each === earlier ? condition : each)) : [...conditions, condition],
  };
}
