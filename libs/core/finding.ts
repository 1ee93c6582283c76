/** What one check of an installation found. */
export interface Finding {
  subject: string;
  /** With a `warning` Agate works, though perhaps not as its operator expects. */
  status: 'ok' | 'warning' | 'failed';
  /** Unless all is well: the cause, then the fix. */
  message: string;
}

const finding =
  (status: Finding['status']) =>
  (subject: string, message: string): Finding => ({ subject, status, message });

export const ok = finding('ok');
export const warning = finding('warning');
export const failed = finding('failed');

export const isFailure = ({ status }: Finding): boolean => status === 'failed';
