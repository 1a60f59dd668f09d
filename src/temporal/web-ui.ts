import type { Config } from '../config/index.js';
import type { RunId } from '../core/history/runs.js';

const CLOUD_ADDRESS = /\.(?:tmprl\.cloud|api\.temporal\.io)(?::\d+)?$/;

/** A run's page in the Web UI, if its address is known. */
export function linkTo({ webUi, temporal }: Config, { workflowId, runId }: RunId): string | undefined {
  const isCloud = CLOUD_ADDRESS.test(temporal.connectionOptions.address ?? '');
  const base = webUi ?? (isCloud ? 'https://cloud.temporal.io' : undefined);
  const path = ['namespaces', temporal.namespace ?? 'default', 'workflows', workflowId];
  return base && [base, ...[...path, ...(runId ? [runId, 'history'] : [])].map(encodeURIComponent)].join('/');
}
