#include "record/agent_library.h"

#include "base/error.h"
#include "base/text.h"
#include "record/own_files.h"

#include <sys/stat.h>
#include <unistd.h>

/* The loader splits LD_PRELOAD at these, and has no way to quote them. */
#define PRELOAD_SEPARATORS " :"

bool agent_library_find(AgentLibrary *library, GError **error)
{
    *library = (AgentLibrary){0};
    g_autofree char *path =
        own_files_find("the agent", AGENT_LIBRARY_NAME, "lib/sonde/" AGENT_LIBRARY_NAME, error);
    if (!path)
        return false;
    if (!strpbrk(path, PRELOAD_SEPARATORS)) {
        library->path = g_steal_pointer(&path);
        return true;
    }

    library->link_folder = g_dir_make_tmp("sonde-XXXXXX", error);
    if (!library->link_folder)
        return false;
    library->path = g_build_filename(library->link_folder, AGENT_LIBRARY_NAME, NULL);
    return (chmod(library->link_folder, 0755) == 0 && symlink(path, library->path) == 0) ||
           error_set_errno(error, "cannot link to the agent from %s", library->link_folder);
}

void agent_library_clear(AgentLibrary *library)
{
    if (library->link_folder) {
        unlink(library->path);
        rmdir(library->link_folder);
    }
    g_clear_pointer(&library->path, g_free);
    g_clear_pointer(&library->link_folder, g_free);
}

char *agent_library_preload(const AgentLibrary *library, const char *existing)
{
    GString *preload = g_string_new(library->path);
    g_auto(GStrv) others = g_strsplit_set(existing ? existing : "", PRELOAD_SEPARATORS, -1);
    for (char **other = others; *other; other++) {
        /* Under another recording, its agent gives way to ours. */
        if (**other && !g_str_equal(text_basename(*other), AGENT_LIBRARY_NAME))
            g_string_append_printf(preload, ":%s", *other);
    }
    return g_string_free(preload, FALSE);
}
