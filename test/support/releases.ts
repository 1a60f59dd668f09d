import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
const run = promisify(execFile);

/** The commit of each release. */
export const RELEASES = { '0.1.0': '1930284', '0.2.0': '8a918e1' };

/** Builds a release with its own packages, once, and gives the path of its command line. */
export async function buildRelease(commit: string) {
  const folder = join(ROOT, '.cache', 'releases', commit);
  const built = join(folder, '.built');
  if (!existsSync(built)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await run('git', ['archive', '--output', join(folder, 'source.tar'), commit], { cwd: ROOT }).catch((cause) => {
      throw new Error(`This clone lacks commit ${commit}. Fetch its history: git fetch --unshallow`, { cause });
    });
    await run('tar', ['-xf', 'source.tar'], { cwd: folder });
    await run('npm', ['ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--prefix', '.'], { cwd: folder });
    await run('npm', ['run', 'build', '--prefix', '.'], { cwd: folder });
    writeFileSync(built, '');
  }
  return join(folder, 'dist', 'src', 'cli.js');
}
