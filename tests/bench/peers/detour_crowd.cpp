// The set-up favours Detour: the mesh is one polygon, so there are no paths to search and no walls near; corridor
// optimisation is off; and it looks for neighbours as far as Muster does, a third of what its own demo uses. Obstacle
// avoidance has the library's default sampling.
#include "tests/bench/peers/detour_crowd.h"

#include <DetourCommon.h>
#include <DetourCrowd.h>
#include <DetourNavMeshBuilder.h>
#include <memory>

struct detour_crowd {
    dtNavMesh mesh;
    dtCrowd crowd;
};

namespace
{

constexpr float RADIUS = 0.5F;
constexpr unsigned short NO_NEIGHBOUR = 0xFFFF;

// Detour's ground is x and z.
bool build_open_ground(dtNavMesh &mesh, unsigned short width, unsigned short height)
{
    const unsigned short corners[] = {0, 0, 0, 0, 0, height, width, 0, height, width, 0, 0};
    const unsigned short polygon[] = {0, 1, 2, 3, NO_NEIGHBOUR, NO_NEIGHBOUR, NO_NEIGHBOUR, NO_NEIGHBOUR};
    const unsigned short flags = 1;
    const unsigned char area = 0;
    dtNavMeshCreateParams settings{};

    settings.verts = corners;
    settings.vertCount = 4;
    settings.polys = polygon;
    settings.polyFlags = &flags;
    settings.polyAreas = &area;
    settings.polyCount = 1;
    settings.nvp = 4;
    dtVset(settings.bmax, width, 1, height);
    settings.walkableHeight = 2;
    settings.walkableRadius = RADIUS;
    settings.walkableClimb = 1;
    settings.cs = settings.ch = 1;

    unsigned char *data = nullptr;
    int size = 0;
    return dtCreateNavMeshData(&settings, &data, &size) && dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA));
}

bool add_walker(dtCrowd &crowd, const detour_walk &walk)
{
    const float from[] = {walk.from_x, 0, walk.from_y};
    const float to[] = {walk.to_x, 0, walk.to_y};
    dtCrowdAgentParams settings{};

    settings.radius = RADIUS;
    settings.height = 2;
    settings.maxAcceleration = 8;
    settings.maxSpeed = 3;
    settings.collisionQueryRange = 4 * RADIUS;
    settings.updateFlags = DT_CROWD_OBSTACLE_AVOIDANCE;

    const int index = crowd.addAgent(from, &settings);
    return index >= 0 && crowd.requestMoveTarget(index, crowd.getAgent(index)->corridor.getFirstPoly(), to);
}

} // namespace

detour_crowd *detour_crowd_create(int width, int height, const detour_walk *walks, int count)
{
    auto self = std::make_unique<detour_crowd>();

    if (!build_open_ground(self->mesh, static_cast<unsigned short>(width), static_cast<unsigned short>(height)) ||
        !self->crowd.init(count, RADIUS, &self->mesh))
        return nullptr;
    for (int index = 0; index < count; index++)
        if (!add_walker(self->crowd, walks[index]))
            return nullptr;
    return self.release();
}

void detour_crowd_destroy(detour_crowd *self)
{
    delete self;
}

void detour_crowd_step(detour_crowd *self, float seconds)
{
    self->crowd.update(seconds, nullptr);
}

float detour_crowd_mean_speed(detour_crowd *self)
{
    float total = 0;

    for (int index = 0; index < self->crowd.getAgentCount(); index++)
        total += dtVlen(self->crowd.getAgent(index)->vel);
    return total / static_cast<float>(self->crowd.getAgentCount());
}
