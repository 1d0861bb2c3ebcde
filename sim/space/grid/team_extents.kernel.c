#include "sim/space/grid/team_extents.h"

#include "sim/space/grid/neighbour_vectors.h"

typedef uint8_t bytes __attribute__((vector_size(LANES)));

LANES_INLINE lane_mask lies_outside(const box_node *box, lane_vectors places)
{
    return floats_less(places.x, floats_of(box->low.x)) | floats_less(floats_of(box->high.x), places.x) |
           floats_less(places.y, floats_of(box->low.y)) | floats_less(floats_of(box->high.y), places.y);
}

/* A box seldom grows, so vectors only find the bodies that make it. */
void SIMD_NAME(team_extents_grow)(const neighbours *grid, uint32_t first, uint32_t end, box_node *extents)
{
    for (; first < end; first += LANES) {
        const lane_vectors places = vectors_load(grid->x, grid->y, (int32_t)first);
        bytes packed;

        memcpy(&packed, grid->team + first, sizeof packed);

        const words teams = __builtin_convertvector(packed, words);

        for (uint32_t left = (1U << min_u32(end - first, LANES)) - 1; left != 0;) {
            const uint32_t team = grid->team[first + (uint32_t)__builtin_ctz(left)];
            const uint32_t members = left & mask_bits(words_less(teams ^ team, (words)ints_of(1)));
            uint32_t outside = members & mask_bits(lies_outside(&extents[team], places));

            for (; outside != 0; outside &= outside - 1)
                extents[team] =
                    box_node_join(extents[team], box_of_body(grid, first + (uint32_t)__builtin_ctz(outside)));
            left ^= members;
        }
    }
}
