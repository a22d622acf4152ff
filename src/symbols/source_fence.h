/* The folders that a server may show files from. A profile can name any path, so a name counts for
 * nothing: the kernel resolves it, and the fence judges the file that it has led to. */
#pragma once

#include "symbols/source_text.h"

typedef struct SourceFence SourceFence;

/* `directories` is as source_path_new() takes it. If it names none, the fence is round the working
 * directory alone; or round nothing if that is the root, as a service's is by no one's choice. */
SourceFence *source_fence_new(const char *directories);
void source_fence_free(SourceFence *fence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFence, source_fence_free)

/* Absolute, and without symbolic links. They are the fence's. */
char **source_fence_roots(const SourceFence *fence);

/* Whether `path` leads to something under a root, and by no name that begins with a dot, which is
 * where a tree keeps its keys and settings. */
bool source_fence_admits(const SourceFence *fence, const char *path);

/* As source_text_read(), but NULL with no error unless the very file that is read is admitted. */
SourceText *source_fence_read(const SourceFence *fence, const char *path, GError **error);

/* Sentences on why `path` is not admitted, and on what would admit it. Of a path outside the roots
 * they do not tell whether it exists. The caller frees them. */
char *source_fence_explain(const SourceFence *fence, const char *path);
