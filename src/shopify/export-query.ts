// Writes a selection as a bulk query.
import type { NodeSelection } from '../objects/model/selection.js';

/** A child's line names only its parent. So where a parent has several lists, the children of each carry a key. */
export function listMarker({ children }: NodeSelection, index: number): string | undefined {
  return children.length > 1 ? `inList${index}` : undefined;
}

function edgesText(selection: NodeSelection, marker?: string): string {
  const lists = selection.children.map(
    (list, index) => `${list.name} ${edgesText(list, listMarker(selection, index))}`,
  );
  const fields = [selection.fields, ...(marker ? [`${marker}: __typename`] : []), ...(lists.length > 0 ? ['id'] : [])];
  return `{ edges { node { ${[...fields, ...lists].join(' ')} } } }`;
}

/** It has no `sortKey`: sorted by `updated_at` and filtered on it, exports were seen to leave out records. */
export function exportQuery(listName: string, selection: NodeSelection, search: string): string {
  return `{ ${listName}(query: ${JSON.stringify(search)}) ${edgesText(selection)} }`;
}
