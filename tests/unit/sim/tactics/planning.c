#include "tests/unit/sim/tactics/planning.h"

static const char *after_comma(const char *fields)
{
    return fields[0] != '\0' ? TEXT(", %s", fields) : "";
}

Pb__Scenario *planning_scenario(const char *fields)
{
    return TEST_MESSAGE(Scenario,
                        "{'terrain': {'width': 100, 'height': 100}, 'squads': [{'id': 'alpha'}, {'id': 'bravo'}],"
                        " 'templates': [{'id': 'walker', 'health': {}, 'movement': {}},"
                        "  {'id': 'fighter', 'extends': 'walker', 'attack': {}, 'tags': ['Unit.Melee']},"
                        "  {'id': 'nurse', 'extends': 'walker', 'heal': {}}, {'id': 'post'}]%s}",
                        after_comma(fields));
}

world *planning_world(const char *fields)
{
    return test_world_with(&(world_options){0}, planning_scenario(fields));
}

uint32_t place_agent(world *battle, const char *template, uint32_t team, double x, double y, const char *fields)
{
    return test_input(battle, "{'spawn': {'template': '%s', 'team': %u, 'positions': [{'x': %g, 'y': %g}]%s}}",
                      template, team, x, y, after_comma(fields))
        ->first_id;
}

const char *session_text(const char *id, const char *batches, const char *fields)
{
    return TEXT("{'id': '%s', 'team': 1, 'plan': {'batches': [%s]}%s}", id, batches, after_comma(fields));
}

const Pb__Session *start_session(world *battle, const char *id, const char *batches, const char *fields)
{
    return test_input(battle, "{'startSession': %s}", session_text(id, batches, fields))->session;
}

const Pb__Session *replan_session(world *battle, const char *id)
{
    return test_input(battle, "{'replanSession': '%s'}", id)->session;
}

const Pb__Session *get_session(world *battle, const char *id)
{
    return test_read(battle, METHOD_GET_SESSION, "{'id': '%s'}", id);
}

const Pb__ListAssignmentsResponse *list_assignments(world *battle, const char *request)
{
    return test_read(battle, METHOD_LIST_ASSIGNMENTS, "{%s}", request);
}

const char *assignments_text(const Pb__ListAssignmentsResponse *list)
{
    static const char *const ENDINGS[] = {"(none)", "", "(stale)", "(replaced)"};
    const char *text = "";

    for (size_t index = 0; index < list->n_assignments; index++) {
        const Pb__Assignment *each = list->assignments[index];

        text = TEXT("%s%s%u>%s%s", text, index > 0 ? " " : "", each->agent, each->reservation, ENDINGS[each->state]);
    }
    return text;
}

const char *active_assignments(world *battle)
{
    return assignments_text(list_assignments(battle, ""));
}

const char *all_assignments(world *battle)
{
    return assignments_text(list_assignments(battle, "'includeEnded': true"));
}

const char *try_session(world *battle, const char *batches, const char *fields)
{
    start_session(battle, "trial", batches, fields);

    const char *text = active_assignments(battle);
    test_input(battle, "{'stopSession': 'trial'}");
    return text;
}

size_t count_events(world *battle, const char *type)
{
    return ((const Pb__ListEventsResponse *)test_read(battle, METHOD_LIST_EVENTS, "{'type': ['%s']}", type))->n_events;
}
