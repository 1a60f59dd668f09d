import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
const run = promisify(execFile);

/** The commit of each release. */
export const RELEASES = { '0.1.0': '1930284', '0.2.0': '8a918e1' };

/** Builds a release with its own packages, once, and gives the path of its command line. */
export async function buildRelease(commit: string) {
  const built = join(ROOT, '.cache', 'releases', commit);
  if (!existsSync(built)) {
    // Several test files may be at this at once. The first to finish wins.
    mkdirSync(dirname(built), { recursive: true });
    const folder = mkdtempSync(`${built}-`);
    await run('git', ['archive', '--output', join(folder, 'source.tar'), commit], { cwd: ROOT }).catch((cause) => {
      throw new Error(`This clone lacks commit ${commit}. Fetch its history: git fetch --unshallow`, { cause });
    });
    await run('tar', ['-xf', 'source.tar'], { cwd: folder });
    await run('npm', ['ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--prefix', '.'], { cwd: folder });
    if (!existsSync(built)) await run('npm', ['run', 'build', '--prefix', '.'], { cwd: folder });
    if (existsSync(built)) rmSync(folder, { recursive: true });
    else renameSync(folder, built);
  }
  return join(built, 'dist', 'src', 'cli.js');
}
