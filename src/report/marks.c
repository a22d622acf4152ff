#include "report/marks.h"

#include "report/print.h"

enum {
    SCREENFUL = 20
};

const char *marks_kind_name(const TraceMark *mark)
{
    static const char *const KINDS[] = {
        [MARK_TEXT] = "mark",
        [MARK_PAUSE] = "pause",
        [MARK_RESUME] = "resume",
        [MARK_SNAPSHOT] = "snapshot",
    };
    return KINDS[mark->kind];
}

static bool is_in_range(const Selection *selection, const TraceMark *mark)
{
    return mark->time_ns >= selection->from_ns && mark->time_ns < selection->to_ns;
}

json_t *marks_json(const Selection *selection)
{
    json_t *marks = json_array();
    vec_each (mark, &selection->recording->marks) {
        if (!is_in_range(selection, mark))
            continue;
        json_t *row = json_push_object(marks);
        json_put_integer(row, "time_ns", mark->time_ns);
        json_put_text(row, "kind", marks_kind_name(mark));
        json_put_text(row, "text", mark->text);
    }
    return marks;
}

void marks_print(const Selection *selection, const ReportOptions *options, FILE *out)
{
    VEC(TraceMark) marks = {0};
    vec_each (mark, &selection->recording->marks) {
        if (is_in_range(selection, mark))
            vec_push(&marks, *mark);
    }
    if (!marks.count)
        return;

    fprintf(out, "\n%s\n", print_plural((int64_t)marks.count, "mark").text);
    print_line(out, "%9s  %-8s  %s", "time", "kind", "text");
    size_t shown = report_limit(options, options->row_count, SCREENFUL, marks.count);
    for (size_t i = 0; i < shown; i++) {
        const TraceMark *mark = &marks.items[i];
        print_line(out, "%9s  %-8s  %s", units_time(mark->time_ns).text, marks_kind_name(mark),
                   mark->text);
    }
    print_rest(out, shown, marks.count);
    vec_clear(&marks);
}
