/* A complete picture, and a script (web/flame/svg.js) that draws it again for a zoom or a search.
 */
#include "report/flame.h"

#include "report/html.h"
#include "report/legend.h"
#include "report/print.h"
#include "report/script.h"

enum {
    DEFAULT_WIDTH_PX = 1200,
    LEAST_WIDTH_PX = 100,
    MARGIN_PX = 10,
    TITLE_PX = 30,
    ROW_PX = 17,
    PADDING_PX = 3,
};

static const double COLUMN_PX = 6.63; /* of the widest common fixed-width font, at 11 px */
static const double LEAST_PX = 0.5;

static const char STYLE[] =
    "text{font:11px monospace;fill:#1c2128}"
    "#title{font:bold 15px sans-serif}.heading{fill:#626b78}.warning{fill:#946200}"
    "#reset{fill:#2563d0}#reset,#boxes g{cursor:pointer}"
    ".box rect{stroke:#fff;stroke-width:.3}.box:hover rect{stroke:#1c2128;stroke-width:1}"
    "input{box-sizing:border-box;width:100%;height:22px;font:12px sans-serif}";

typedef struct {
    const Flame *flame;
    const ReportOptions *options;
    Scale scale;
    int width_px; /* of a box that takes the whole row */
    int row_count;
    FILE *out;
} Picture;

static char *figure_of(const Picture *picture, GraphSum sum)
{
    const Scale *scale = &picture->scale;
    int64_t value = graph_figure(sum), shown = scale_divide(scale, value);
    const char *sign = picture->flame->is_diff && value > 0 ? "+" : "";
    bool has_own_format =
        !flame_has_fixed_unit(picture->options) &&
        g_strv_contains((const char *const[]){"bytes", "nanoseconds", "count", NULL}, scale->from);
    return g_strdup_printf("%s%s, %s%.1f%%", sign,
                           has_own_format ? print_format_for(scale->from)(shown).text
                                          : scale_text(scale, value).text,
                           sign, scale->whole ? 100 * (double)value / (double)scale->whole : 0);
}

static char *fit_label(const char *name, double width_px)
{
    long columns = lround(floor((width_px - 2 * PADDING_PX) / COLUMN_PX));
    if (g_utf8_strlen(name, -1) <= columns)
        return g_strdup(name);
    if (columns < 3)
        return g_strdup("");
    return g_strdup_printf("%.*s…", (int)(g_utf8_offset_to_pointer(name, columns - 1) - name),
                           name);
}

/* As tint() and tintColor() in web/flame/tree.js. */
static char *color_of(const Picture *picture, const FlameBox *box)
{
    const Flame *flame = picture->flame;
    if (box->depth && flame->names->list.items[box->key].matches)
        return g_strdup("hsl(292,85%,76%)");
    int hue = box->depth ? flame_names_hue(flame->names, box->key) : 0;
    double strength = box->depth > 0;
    if (flame->is_diff) {
        double net = picture->options->mean ? 1 : fabs((double)box->cum.value) / (double)box->width;
        hue = graph_figure(box->cum) > 0 ? 4 : 214;
        strength = box->cum.value ? 0.25 + 0.75 * fmin(1, net) : 0;
    }
    return g_strdup_printf("hsl(%d,%ld%%,%ld%%)", hue,
                           lround(strength * (hue < 60 || hue > 200 ? 80 : 42)),
                           lround(89 - 15 * strength));
}

static void write_rectangle(Picture *picture, uint32_t row, double x, double width,
                            const char *color)
{
    fprintf(picture->out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>", x,
            row * ROW_PX, width, ROW_PX - 1, color);
    picture->row_count = MAX(picture->row_count, (int)row + 1);
}

static void write_box(Picture *picture, const FlameBox *box, double x, double width)
{
    FILE *out = picture->out;
    const char *name = box->depth ? picture->flame->names->list.items[box->key].text : "all";
    g_autofree char *figure = figure_of(picture, box->cum);
    g_autofree char *color = color_of(picture, box);
    g_autofree char *label = fit_label(name, width);
    html_write(out, "<g class=\"box\"><title>$ ($)</title>", name, figure);
    write_rectangle(picture, box->depth, x, width, color);
    if (*label) {
        fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + PADDING_PX, (box->depth + 1) * ROW_PX - 5);
        html_write(out, "$</text>", label);
    }
    fputs("</g>\n", out);
}

/* For each box, the width of its children that are drawn. */
static double *sum_drawn_children(const Flame *flame, double px_per_unit, Arena *scratch)
{
    double *sums = arena_new(scratch, double, flame->boxes.count);
    size_t *box_of_row = arena_new(scratch, size_t, flame->boxes.count);
    for (size_t i = 1; i < flame->boxes.count; i++) {
        const FlameBox *box = &flame->boxes.items[i];
        box_of_row[box->depth] = i;
        if ((double)box->width * px_per_unit >= LEAST_PX)
            sums[box_of_row[box->depth - 1]] += (double)box->width;
    }
    return sums;
}

static void write_boxes(Picture *picture)
{
    const Flame *flame = picture->flame;
    if (!flame->boxes.items[flame->zoomed].width) {
        fprintf(picture->out, "<text y=\"12\">%s</text>\n",
                flame->is_diff ? "No difference." : "No samples.");
        return;
    }
    double px_per_unit = picture->width_px / (double)flame->boxes.items[flame->zoomed].width;
    g_auto(Arena) scratch = {0};
    const double *drawn = sum_drawn_children(flame, px_per_unit, &scratch);
    double *next_x = arena_new(&scratch, double, flame->boxes.count + 1); /* by row */
    for (size_t i = 0; i < flame->boxes.count; i++) {
        const FlameBox *box = &flame->boxes.items[i];
        double width = i < flame->zoomed ? picture->width_px : (double)box->width * px_per_unit;
        double x = next_x[box->depth + 1] = next_x[box->depth];
        next_x[box->depth] += width;
        if (width < LEAST_PX)
            continue;
        write_box(picture, box, x, width);
        /* Otherwise what is left out would pass for the box's own cost. */
        double under = (double)(box->width - box->flat_width);
        if (i >= flame->zoomed && drawn[i] < under) {
            fputs("<g class=\"narrow\">", picture->out);
            write_rectangle(picture, box->depth + 1, x, under * px_per_unit, "hsl(0,0%,89%)");
            fputs("</g>\n", picture->out);
        }
    }
}

/* Cuts it into lines that fit. Returns where the next begins. */
static int write_paragraph(const Picture *picture, const char *kind, const char *text, int y)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    long columns = lround(floor(picture->width_px / COLUMN_PX));
    for (char *line = valid; *line; y += ROW_PX) {
        char *end = line, *space = NULL;
        for (long i = 0; i < columns && *end; i++, end = g_utf8_next_char(end))
            space = *end == ' ' ? end : space;
        end = *end && space ? space + 1 : end;
        g_autofree char *part = g_strndup(line, (size_t)(end - line));
        fprintf(picture->out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", kind, MARGIN_PX, y + 12);
        html_write(picture->out, "$</text>\n", part);
        line = end;
    }
    return y;
}

static char *title_of(const Picture *picture)
{
    const Profile *profile = picture->flame->names->table->profile;
    const ReportOptions *options = picture->options;
    const char *measure = profile_text(profile, profile->types.items[profile->chosen].name);
    const char *kind = options->is_inverted ? "Inverted flame graph" : "Flame graph";
    if (options->pivot)
        kind = options->is_inverted ? "Callers" : "Callees";
    return g_strconcat(kind, *measure ? ": " : "", measure, NULL);
}

/* Returns its height. */
static int write_heading(const Picture *picture, const char *title)
{
    const Flame *flame = picture->flame;
    FILE *out = picture->out;
    fprintf(out, "<text id=\"title\" x=\"%d\" y=\"22\">", MARGIN_PX);
    html_write(out, "$</text>\n", title);

    g_autoptr(GPtrArray) lines =
        legend_of_profile(flame->names->table->profile, picture->options, &picture->scale);
    legend_add_filters(lines, picture->options->filter);
    if (flame->is_diff)
        g_ptr_array_add(lines,
                        g_strdup("Red has grown and blue has shrunk; width is both together"));
    g_ptr_array_add(lines, NULL);
    g_autofree char *heading = g_strjoinv(" · ", (char **)lines->pdata);
    int y = write_paragraph(picture, "heading", heading, TITLE_PX);
    vec_each (note, &flame->notes)
        y = write_paragraph(picture, "warning", *note, y);

    fprintf(out,
            "<text id=\"reset\" x=\"%d\" y=\"%d\" visibility=\"hidden\">Reset zoom</text>\n"
            "<text id=\"details\" x=\"%d\" y=\"%d\"/>\n"
            "<text id=\"matched\" x=\"%d\" y=\"%d\" text-anchor=\"end\">",
            MARGIN_PX, y + 12, MARGIN_PX, y + ROW_PX + 12, MARGIN_PX + picture->width_px, y + 12);
    if (picture->options->search) {
        g_autofree char *figure = figure_of(picture, flame->matched);
        html_write(out, "Matched: $", figure);
    }
    fputs("</text>\n", out);
    return y + 2 * ROW_PX + 2;
}

static json_t *script_data(const Picture *picture, int top_px)
{
    return json_pack("{s:o, s:o, s:{s:i, s:i, s:f, s:i, s:i, s:i}}", "flame",
                     flame_json_for_script(picture->flame, picture->options), "search",
                     json_text(picture->options->search), "layout", "width", picture->width_px,
                     "row", ROW_PX, "column", COLUMN_PX, "padding", PADDING_PX, "top", top_px,
                     "margin", MARGIN_PX);
}

void flame_write_svg(const Flame *flame, const ReportOptions *options, FILE *out)
{
    int width_px = (int)MAX(options->width_px ?: DEFAULT_WIDTH_PX, LEAST_WIDTH_PX);
    /* The height comes first in the file, and is known last. */
    char *body = NULL;
    size_t body_size = 0;
    Picture picture = {flame,
                       options,
                       scale_new(flame->names->table->profile, options),
                       width_px - 2 * MARGIN_PX,
                       .row_count = 1,
                       open_memstream(&body, &body_size)};
    g_assert(picture.out);
    g_autofree char *title = title_of(&picture);
    int top_px = write_heading(&picture, title);
    fprintf(picture.out, "<g id=\"boxes\" transform=\"translate(%d,%d)\">\n", MARGIN_PX, top_px);
    write_boxes(&picture);
    fclose(picture.out);

    int height_px = top_px + picture.row_count * ROW_PX + MARGIN_PX;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\">\n<style>%s</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            width_px, height_px, width_px, height_px, STYLE);
    fwrite(body, 1, body_size, out);
    free(body);
    fputs("</g>\n<script><![CDATA[\n", out);
    script_write("flame/svg.js", script_data(&picture, top_px), out);
    fputs("]]></script>\n</svg>\n", out);
}
