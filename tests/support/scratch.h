/* Files for a test. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

/* A new, empty folder, which is removed with all that it holds when the test ends. */
const char *scratch_folder(void);

/* The path of a file that does not exist yet, in a folder of its own. */
const char *scratch_path(const char *name);

/* Writes a file at `folder`/`name`, making the folders on the way, and returns its path. */
const char *scratch_write(const char *folder, const char *name, const char *text);

#endif
