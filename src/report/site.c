#include "report/site.h"

#include "base/text.h"
#include "report/print.h"

#include <inttypes.h>

char *site_text(const Site *site)
{
    if (site->line)
        return g_strdup_printf("%s (%s:%" PRIu64 ")", site->function, text_basename(site->file),
                               site->line);
    if (!site->address)
        return g_strdup(site->function);
    if (stack_table_is_nameless(site->function))
        return g_strdup_printf("%s (call at 0x%" PRIx64 ")", site->function, site->address);
    return g_strdup_printf("%s (%s+0x%" PRIx64 ")", site->function, text_basename(site->module),
                           site->address);
}

void site_put_place(json_t *object, const Site *site)
{
    json_put_text(object, "function", site->function);
    json_put_text(object, "file", site->file);
    json_put_integer(object, "line", (int64_t)site->line);
    json_put_text(object, "module", site->module);
}

void site_put_path(json_t *object, const SymbolPath *path)
{
    json_t *stack = json_put_array(object, "stack");
    for (size_t i = path->count; i-- > 0;)
        json_array_append_new(stack, json_text(path->items[i]->function));
}

void site_put(json_t *object, const Sites *sites, SiteId id)
{
    SymbolPath path = {0};
    sites_example(sites, id, &path);
    site_put_place(object, sites_get(sites, id));
    site_put_path(object, &path);
    vec_clear(&path);
}

void site_print_path(FILE *out, const SymbolPath *path, size_t skipped, size_t most)
{
    for (size_t i = skipped; i < path->count; i++) {
        const FrameSymbol *symbol = path->items[i];
        if (i - skipped == most) {
            print_line(out, "        … %zu more", path->count - i);
            return;
        }
        if (symbol->line)
            print_line(out, "        %s (%s:%u)", symbol->function, text_basename(symbol->file),
                       symbol->line);
        else
            print_line(out, "        %s", symbol->function);
    }
}
