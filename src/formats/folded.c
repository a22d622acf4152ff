#include "formats/folded.h"

#include "base/text.h"

#include <inttypes.h>

typedef struct {
    const char *path;
    Estimate sum;
} FoldedLine;

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const FoldedLine *)a)->path, ((const FoldedLine *)b)->path);
}

/* The format has no escape for its separator, which Rust's array types and Java's names contain. */
static GPtrArray *frame_names(const Profile *profile)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    vec_each (function, &profile->functions) {
        char *name = text_printable(profile_text(profile, function->name));
        g_ptr_array_add(names, g_strdelimit(name, ";", ':'));
    }
    return names;
}

void folded_write(const Profile *profile, FILE *out)
{
    g_autoptr(GPtrArray) names = frame_names(profile);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(Interner) paths = {0};
    VEC(FoldedLine) lines = {0};
    FunctionPath path = {0};

    vec_each (sample, &profile->samples) {
        Estimate value = profile_value(profile, sample);
        if (!value.value)
            continue;
        profile_expand(profile, sample, &path);
        g_string_truncate(text, 0);
        for (size_t i = path.count; i-- > 0;) {
            g_string_append(text, names->pdata[path.items[i].index]);
            if (i)
                g_string_append_c(text, ';');
        }

        uint32_t index = interner_add(&paths, text->str, text->len, NULL);
        if (index >= lines.count)
            vec_push(&lines, (FoldedLine){interner_get(&paths, index), value});
        else
            estimate_add(&lines.items[index].sum, value);
    }

    vec_sort(&lines, compare_paths);
    vec_each (line, &lines)
        fprintf(out, "%s %" PRId64 "\n", line->path, line->sum.value);
    vec_clear(&lines);
    vec_clear(&path);
}
