import assert from "node:assert/strict";
import test from "node:test";
import { locateField, locateLine, printJson } from "../../service/dashboard/static/panels/json_text.js";

const PLAN = `{"batches": [
  {"intent": "A", "debugName": "odd: [\\"intent\\"], {"},
  {"intent": "B", "keep_bonus": -1, "targetFilters": [{}, {"ownedTags": {"required": ["x", "y y"]}}]}]}`;

/** @param {{start: number, end: number}} span */
const marked = ({ start, end }) => PLAN.slice(start, end);

test("a path is found through lists, odd strings and either spelling", () => {
  assert.equal(marked(locateField(PLAN, "batches[1].intent")), '"intent": "B"');
  assert.equal(marked(locateField(PLAN, "batches[1].keepBonus")), '"keep_bonus": -1');
  assert.equal(marked(locateField(PLAN, "batches[1].targetFilters[1].ownedTags.required[1]")), '"y y"');
});

test("a missing field is shown at what should hold it", () => {
  assert.equal(locateField(PLAN, "batches[1].allocator").start, PLAN.indexOf('{"intent": "B"'));
  assert.equal(locateField(PLAN, "nothing").start, 0);
});

test("a line is found by its number, and one past the end is the last", () => {
  assert.equal(marked(locateLine(PLAN, 1)), '{"batches": [');
  assert.equal(locateLine(PLAN, 99).end, PLAN.length);
});

test("printing drops defaults, and keeps empty kinds and a multiplier of zero", () => {
  const batch = { keepBonus: 0, debugName: "", allocator: { optimal: {} }, scoreAdjustment: { multiplier: 0 } };
  assert.deepEqual(JSON.parse(printJson({ batches: [{ ...batch, targetFilters: [] }] })), {
    batches: [{ allocator: { optimal: {} }, scoreAdjustment: { multiplier: 0 } }],
  });
});
