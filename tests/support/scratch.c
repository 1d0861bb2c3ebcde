#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/support/test.h"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(void *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = arena_print(test_arena(), "%s/muster-test-XXXXXX", parent != NULL ? parent : "/tmp");

    REQUIRE(mkdtemp(path) != NULL);
    return test_defer(remove_folder, path);
}

const char *scratch_path(const char *name)
{
    return arena_print(test_arena(), "%s/%s", scratch_folder(), name);
}

const char *scratch_write(const char *folder, const char *name, const char *text)
{
    char *path = arena_print(test_arena(), "%s/%s", folder, name);

    for (char *slash = strchr(path + strlen(folder) + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    REQUIRE(file != NULL);
    fputs(text, file);
    fclose(file);
    return path;
}
