#include "proto/support/embed.h"
#include "proto/support/schema.h"

EMBED_FILE(schema_descriptor_set, "schema.pb");
