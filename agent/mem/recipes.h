/* Asks the confined child for the recipes of the code being sampled, and gives them to BPF. */
#pragma once

#include "agent/drain/namer.h"
#include "include/mem_maps.h"

struct recipe_supply {
    struct name_sources sources;
    struct mem_state *state;
    int map_fd;
    GArray *asked; /* uint64_t: the frames of the request under way, or NULL */
};

/* Asks about the file with the hottest frame, if one is hot enough. Returns whether it did. */
gboolean recipe_supply_ask(struct recipe_supply *supply);

/* Free the indexer first. */
void recipe_supply_clear(struct recipe_supply *supply);
