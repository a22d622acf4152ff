#include "report/samples.h"

#include "report/json.h"
#include "report/print.h"

void report_comments(const Profile *profile, const ReportOptions *options, FILE *out)
{
    if (!options->json) {
        vec_each (comment, &profile->comments) {
            g_auto(GStrv) lines = g_strsplit(profile_text(profile, *comment), "\n", -1);
            for (char **line = lines; *line; line++)
                print_line(out, "%s", *line);
        }
        return;
    }
    json_t *root = json_object();
    json_t *comments = json_put_array(root, "comments");
    vec_each (comment, &profile->comments)
        json_array_append_new(comments, json_text(profile_text(profile, *comment)));
    json_put(root, "warnings", json_notes(&profile->notes));
    json_write(root, out);
}
