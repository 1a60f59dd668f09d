// What a long step is doing. It goes out with the heartbeats, which the Web UI and the terminal show.
import { Context } from '@temporalio/activity';

const stages = new WeakMap<Context, string>();

export function showStage(stage: string): void {
  stages.set(Context.current(), stage);
}

export function stageOf(context: Context): string | undefined {
  return stages.get(context);
}
