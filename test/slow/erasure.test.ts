import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { earlierQueuesOf } from '../../src/config/streams.js';
import { takeOverRuns } from '../../src/temporal/upgrade.js';
import { scratchFolder, until } from '../support/processes.js';
import { startRig } from '../support/rig.js';

describe('An erasure', () => {
  it("clears the extra fields of a person's sales, also of a later order", async () => {
    const path = join(scratchFolder(), 'extra.graphql');
    writeFileSync(path, 'fragment Extra on Order { note }');
    const rig = await startRig({ settings: { SYNC_OBJECTS: 'orders,sales', SYNC_EXTRA_FIELDS: path } });
    rig.orders.create({ email: 'ada@example.com', customer: { id: '7' }, note: 'Lovelace' });
    await rig.cli('sync');
    const { json } = await rig.cli('erase', '--customer', '7', '--yes', '--json');
    assert.deepEqual(json.changed, { orders_raw: 1, sales_raw: 1 });
    rig.orders.create({ email: 'ada@example.com', customer: null, note: 'Lovelace' });
    rig.orders.create({ email: 'bob@example.com', customer: { id: '8' }, note: 'Babbage' });
    await rig.cli('sync');
    const notes = (await rig.bigquery.rows('shopify.sales_raw')).map(({ extra }) => extra);
    assert.deepEqual(notes.sort(), [null, null, '{"note":"Babbage"}']);
    assert.equal((await rig.verify({ object: 'sales' })).differences, 0);
  });

  it('is taken over from an earlier release, and gets no timeout', async () => {
    const { client, config, stream } = await startRig();
    const workflowId = `${stream.id('erase')}-1`;
    await client.workflow.start('eraseWorkflow', { workflowId, taskQueue: earlierQueuesOf(config)[0]!, args: [{}] });
    const describe = () => client.workflow.getHandle(workflowId).describe();
    await until(async () => (await takeOverRuns(client, config), (await describe()).status.name === 'COMPLETED'), 'it');
    assert.equal(Number((await describe()).raw.executionConfig?.workflowRunTimeout?.seconds ?? 0), 0);
  });
});
