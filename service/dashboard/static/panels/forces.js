// Objectives with their progress, and squads with their morale.
import { teamColour } from "../palette.js";
import { squadsOf } from "../watch/squads.js";
import { button, plain, plural, whole, words } from "./dom.js";
import { bar, editLink, note, section, swatch, table, told } from "./parts.js";
import { amount } from "./words.js";

/** @typedef {import("../watch/watch.js").Watch} Watch */

const MOST_OBJECTIVES = 16,
  MOST_SQUADS = 24;

/** @param {import("../muster/index.js").Objective} objective */
function objectiveOf({ id, team = 0, result, duration, held, holding, met, conditions }) {
  const progress = met ? "met" : holding ? `held ${amount(held)} of ${amount(duration)} s` : "not met";
  return plain(
    holding || met ? "li.chosen" : "li",
    plain(
      "header",
      plain(
        "span.team",
        swatch(teamColour(team)),
        `Team ${team} ${result === "LOSE" ? "loses" : "wins"} by`,
        editLink("objectives", id),
      ),
      plain("span.chip", progress),
    ),
    conditions.map(({ text, holds }) => note(holds && "✓ ", told(text))),
  );
}

/** @param {Watch} watch */
export function objectivesSection({ shown: { readings } }) {
  const { objectives } = readings;
  return (
    objectives.length > 0 &&
    section(
      "Objectives",
      plain("ol.verdicts", objectives.slice(0, MOST_OBJECTIVES).map(objectiveOf)),
      objectives.length > MOST_OBJECTIVES &&
        note(`And ${plural(objectives.length - MOST_OBJECTIVES, "more objective")}.`),
    )
  );
}

/** @param {Watch} watch */
export function squadsSection({ shown, viewer }) {
  const squads = squadsOf(shown, viewer !== undefined),
    gaugeName = squads.find(({ gauge }) => gauge)?.gauge?.name ?? "";
  const rows = squads
    .slice(0, MOST_SQUADS)
    .map(({ squad, members, state, gauge }) => [
      plain(
        "span.team",
        swatch(members ? teamColour(members.team) : "none"),
        button("button.link", "select-squad", squad.id, squad.id),
      ),
      state || words(squad.stance.replace("STANCE_UNSPECIFIED", "FREE")),
      whole(squad.memberCount),
      gauge && [
        gauge.name !== gaugeName && `${gauge.name} `,
        bar(gauge.share, gauge.name),
        plain("span.figure", whole(gauge.value)),
      ],
    ]);
  return (
    squads.length > 0 &&
    section(
      "Squads",
      table(["", "State", "Size", gaugeName.replace(/^./, (first) => first.toUpperCase())], rows),
      squads.length > MOST_SQUADS && note(`And ${plural(squads.length - MOST_SQUADS, "more squad")}.`),
    )
  );
}
