#include "symbols/source_fence.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

struct SourceFence {
    char **roots;
};

SourceFence *source_fence_new(const char *directories)
{
    bool is_default = !directories || !directories[strspn(directories, ":")];
    g_auto(GStrv) names = g_strsplit(is_default ? "." : directories, ":", -1);
    g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
    for (char **name = names; *name; name++) {
        char *root = realpath(*name, NULL);
        if (root && !(is_default && g_str_equal(root, "/")))
            g_strv_builder_add(roots, root);
        free(root);
    }
    SourceFence *fence = g_new(SourceFence, 1);
    fence->roots = g_strv_builder_end(roots);
    return fence;
}

void source_fence_free(SourceFence *fence)
{
    if (fence)
        g_strfreev(fence->roots);
    g_free(fence);
}

char **source_fence_roots(const SourceFence *fence)
{
    return fence->roots;
}

typedef enum {
    PLACE_OUTSIDE,
    PLACE_HIDDEN,
    PLACE_INSIDE,
} Place;

/* By the text alone. */
static Place place_of(const SourceFence *fence, const char *path)
{
    Place best = PLACE_OUTSIDE;
    for (char **root = fence->roots; *root; root++) {
        size_t length = g_str_equal(*root, "/") ? 0 : strlen(*root);
        if (strncmp(path, *root, length) == 0 && path[length] == '/')
            best = MAX(best, strstr(path + length, "/.") ? PLACE_HIDDEN : PLACE_INSIDE);
    }
    return best;
}

/* A file that stays the same one whatever happens to its path. Holding it does not open it. */
typedef struct {
    int fd;
    char *handle;   /* a path that leads to it */
    char *resolved; /* where the kernel says it is; NULL if there is no such file */
} Held;

static Held hold(const char *path)
{
    Held held = {.fd = open(path, O_PATH | O_CLOEXEC)};
    if (held.fd >= 0) {
        held.handle = g_strdup_printf("/proc/thread-self/fd/%d", held.fd);
        held.resolved = g_file_read_link(held.handle, NULL);
    }
    return held;
}

static void held_clear(Held *held)
{
    if (held->fd >= 0)
        close(held->fd);
    g_free(held->handle);
    g_free(held->resolved);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Held, held_clear)

static bool is_admitted(const SourceFence *fence, const Held *held)
{
    return held->resolved && place_of(fence, held->resolved) == PLACE_INSIDE;
}

bool source_fence_admits(const SourceFence *fence, const char *path)
{
    g_auto(Held) held = hold(path);
    return is_admitted(fence, &held);
}

SourceText *source_fence_read(const SourceFence *fence, const char *path, GError **error)
{
    g_auto(Held) held = hold(path);
    return is_admitted(fence, &held) ? source_text_read_as(held.handle, path, error) : NULL;
}

/* A command-line option that adds the folder of `path` to the roots. */
static char *wider_option(const SourceFence *fence, const char *path)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (char **root = fence->roots; *root; root++)
        g_string_append_printf(list, "%s:", *root);
    g_autofree char *folder = g_path_get_dirname(path);
    g_string_append(list, folder);
    return text_join_command((char *[]){"--source-path", list->str, NULL});
}

char *source_fence_explain(const SourceFence *fence, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    bool seems_inside = g_path_is_absolute(path) && place_of(fence, plain) != PLACE_OUTSIDE;
    g_auto(Held) held = seems_inside ? hold(plain) : (Held){.fd = -1};
    const char *target = held.resolved ?: plain;
    if (*text_basename(target) == '.')
        return g_strdup_printf("%s is withheld: hidden files are never served.", path);

    g_autofree char *option = wider_option(fence, target);
    if (seems_inside && place_of(fence, target) != PLACE_INSIDE)
        return g_strdup_printf("%s is withheld: %s. To serve it, start sonde with %s", path,
                               place_of(fence, target) == PLACE_HIDDEN
                                   ? "it is in a hidden folder"
                                   : "a symbolic link leads out of the source path",
                               option);

    g_autofree char *roots = *fence->roots ? g_strjoinv(", ", fence->roots) : g_strdup("empty");
    if (seems_inside || !g_path_is_absolute(path))
        return g_strdup_printf("%s was not found under the source path (%s). Start sonde with "
                               "--source-path DIR, for the folder that holds its tree.",
                               path, roots);
    return g_strdup_printf("%s is withheld: it is outside the source path (%s). If it is on this "
                           "machine, start sonde with %s",
                           path, roots, option);
}
