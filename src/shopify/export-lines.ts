// Joins the lines of an export into records, each with its child lists as arrays, as a page has them.
import { isObject, type JsonObject, tryParse } from '../core/json.js';
import type { NodeSelection } from '../objects/model/selection.js';
import { listMarker } from './export-query.js';

/** The file of an export cannot be used. The message completes "The export ...", and quotes nothing of the file. */
export class BrokenExport extends Error {}

export interface ExportedRecord {
  node: JsonObject;
  /** Exports were seen to cut a nested list at about 100 items with no error. */
  mayBeCut: boolean;
}

const SUSPECT_LENGTH = 90;

/** Needs grouped lines, and holds one record at a time. */
export class LineJoiner {
  lines = 0;
  roots = 0;
  private open: ExportedRecord | undefined;
  /** The open record and those of its children that have lists, by global id. */
  private readonly parents = new Map<unknown, { node: JsonObject; selection: NodeSelection }>();

  constructor(private readonly selection: NodeSelection) {}

  /** Gives the record that this line closes, by beginning the next one. */
  add(text: string): ExportedRecord | undefined {
    this.lines += 1;
    const line = tryParse(text);
    if (!isObject(line)) throw new BrokenExport(`is not whole JSON at line ${this.lines}`);
    if ('__parentId' in line) {
      this.addChild(line);
      return undefined;
    }
    const closed = this.finish();
    this.roots += 1;
    this.open = { node: this.withLists(line, this.selection), mayBeCut: false };
    return closed;
  }

  /** Gives the last record. */
  finish(): ExportedRecord | undefined {
    const closed = this.open;
    this.open = undefined;
    this.parents.clear();
    return closed;
  }

  private addChild({ __parentId: parentId, ...node }: JsonObject): void {
    const parent = this.parents.get(parentId);
    if (!parent || !this.open) throw new BrokenExport(`has a child that is not under its parent at line ${this.lines}`);
    for (const [index, list] of parent.selection.children.entries()) {
      const marker = listMarker(parent.selection, index);
      if (marker && !(marker in node)) continue;
      if (marker) Reflect.deleteProperty(node, marker);
      const length = (parent.node[list.name] as JsonObject[]).push(this.withLists(node, list));
      this.open.mayBeCut ||= length >= SUSPECT_LENGTH;
      return;
    }
    throw new BrokenExport(`has a child of no known list at line ${this.lines}`);
  }

  private withLists(node: JsonObject, selection: NodeSelection): JsonObject {
    for (const { name } of selection.children) node[name] = [];
    if (selection.children.length > 0) this.parents.set(node.id, { node, selection });
    return node;
  }
}
