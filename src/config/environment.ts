import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parse } from 'dotenv';
import { messageOf, SyncError } from '../core/errors.js';
import { excerpt } from '../core/redact.js';
import { SETTINGS } from './settings.js';

export type Environment = Record<string, string>;

/** Where a command finds its settings: the environment's variables, and the folder that may hold `.env`. */
export interface Surroundings {
  variables: Record<string, string | undefined>;
  folder: string;
}

export const OWN_SURROUNDINGS: Surroundings = { variables: process.env, folder: '.' };

/** Not settings of a shop: they describe the machine, and the libraries that read them take no option in their place. */
const MACHINE_VARIABLES = [
  /^(?:METADATA_SERVER_DETECTION|GCE_METADATA_(?:HOST|IP)|DETECT_GCP_RETRIES)$/,
  /^(?:GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES|GOOGLE_API_CERTIFICATE_CONFIG|AWS_\w+)$/,
  /^(?:GRPC_\w+|(?:no_)?grpc_proxy|SSL_CERT_(?:FILE|DIR))$/,
];

export function isMachineVariable(name: string): boolean {
  return MACHINE_VARIABLES.some((pattern) => pattern.test(name));
}

/** Lets a settings file hold what Google's and Temporal's libraries read from the process alone. */
export function shareMachineVariables(environment: Environment): void {
  for (const [name, value] of Object.entries(environment)) {
    if (isMachineVariable(name)) process.env[name] ||= value;
  }
}

function readText(path: string): string {
  try {
    return legacyHookDecode(readFileSync(path), 'utf-8');
  } catch (error) {
    throw new SyncError(
      'Usage',
      `Cannot read the settings in ${excerpt(path)}: ${excerpt(messageOf(error))}. Check --config.`,
    );
  }
}

const QUOTED = String.raw`"[^"\n]*"|'[^'\n]*'|“[^”\n]*”|‘[^’\n]*’`;
/** Where a `#` belongs to a value: in a quoted part, as in `tag:"drop #2"`, or with no space or closing quote before it. */
const NO_COMMENT = new RegExp(String.raw`(?<=[:,])(?:${QUOTED})|(?<!^|\s|^[^=\n]*=\s*(?:${QUOTED}))#`, 'gm');
const HIDDEN_HASH = '\uFFFF';

/** dotenv takes any `#` for the start of a comment, and would cut `tag:drop#2` short. This reads it as a shell does. */
function parseSettings(text: string): Environment {
  const file = parse(text.replace(NO_COMMENT, (part) => part.replaceAll('#', HIDDEN_HASH)));
  return Object.fromEntries(Object.entries(file).map(([name, value]) => [name, value.replaceAll(HIDDEN_HASH, '#')]));
}

/** Ignoring a misspelt or malformed SYNC_START or SYNC_OMIT_EMAIL would do harm without a word. */
function faultsIn(text: string, file: Environment): string[] {
  const known = Object.keys(SETTINGS.shape);
  const unknown = Object.keys(file).filter(
    (name) => !known.includes(name) && (/^sync[_-]/i.test(name) || known.includes(name.toUpperCase())),
  );
  const unread = known.filter((name) => !(name in file) && new RegExp(`^[^#=\\n]*\\b${name}\\b`, 'm').test(text));
  return [
    ...unknown.map((name) => `${excerpt(name, 60)}: Not a setting. See .env.example for the names.`),
    ...unread.map((name) => `${name}: Its line cannot be read. Write it as ${name}=value.`),
  ];
}

export function withoutBlanks(values: Record<string, string | undefined>): Environment {
  const entries = Object.entries(values).map(([name, value]) => [name, value?.trim() ?? ''] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== ''));
}

export function readSettingsFile(path: string): { environment: Environment; faults: string[] } {
  const text = readText(path);
  const file = parseSettings(text);
  return { environment: withoutBlanks(file), faults: faultsIn(text, file) };
}

/** The environment over the settings file, and what is wrong with the file. A blank value counts as unset. */
export function readEnvironment(
  configPath?: string,
  { variables, folder }: Surroundings = OWN_SURROUNDINGS,
): { environment: Environment; faults: string[] } {
  const path = configPath ?? join(folder, '.env');
  const file = configPath !== undefined || existsSync(path) ? readSettingsFile(path) : undefined;
  return { environment: { ...file?.environment, ...withoutBlanks(variables) }, faults: file?.faults ?? [] };
}
