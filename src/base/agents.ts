/** The user agent of `coracle diagnose`. */
export const DIAGNOSIS_AGENT = 'coracle-diagnose';
