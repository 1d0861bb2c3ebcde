// Each step uses the quickest call that EnTT's registry has for it.
#include "tests/bench/peers/entt.h"

#if __has_include(<entt/entity/registry.hpp>)

#include <entt/entity/registry.hpp>
#include <vector>

namespace
{
struct position {
    float x, y;
};

struct velocity {
    float x, y;
};

struct marker {
};
} // namespace

struct entt_peer {
    entt::registry registry;
    std::vector<entt::entity> entities;
};

entt_peer *entt_peer_create(uint32_t count)
{
    return new entt_peer{entt::registry{}, std::vector<entt::entity>(count)};
}

void entt_peer_destroy(entt_peer *peer)
{
    delete peer;
}

void entt_peer_run(entt_peer *peer, entity_step step)
{
    auto &[registry, entities] = *peer;

    switch (step) {
    case STEP_CREATE:
        registry.create(entities.begin(), entities.end());
        registry.insert(entities.begin(), entities.end(), position{0, 0});
        registry.insert(entities.begin(), entities.end(), velocity{1, 2});
        break;
    case STEP_ITERATE:
        registry.view<position, const velocity>().each([](position &at, const velocity &speed) {
            at.x += speed.x * 0.5f;
            at.y += speed.y * 0.5f;
        });
        break;
    case STEP_MARK_BATCH:
        registry.insert<marker>(entities.begin(), entities.end());
        break;
    case STEP_UNMARK_BATCH:
        registry.remove<marker>(entities.begin(), entities.end());
        break;
    case STEP_MARK_SINGLY:
        for (auto entity : entities)
            registry.emplace<marker>(entity);
        break;
    case STEP_UNMARK_SINGLY:
        for (auto entity : entities)
            registry.remove<marker>(entity);
        break;
    default:
        registry.destroy(entities.begin(), entities.end());
    }
}

#else

entt_peer *entt_peer_create(uint32_t)
{
    return nullptr;
}

void entt_peer_destroy(entt_peer *)
{
}

void entt_peer_run(entt_peer *, entity_step)
{
}

#endif
