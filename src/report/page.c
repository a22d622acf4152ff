/* The file holds the reports' JSON, and the code of web/standalone/, which draws it. */
#include "report/page.h"

#include "base/assets.h"
#include "report/flame.h"
#include "report/graph_options.h"
#include "report/html.h"
#include "report/legend.h"
#include "report/ranking.h"
#include "report/script.h"

enum {
    MAIN_BOXES = 12000,
    SHARED_BOXES = 32000, /* for the other measures; an inverted graph has half as many again */
    TOP_ROWS = 100,
};

static const char *const STYLESHEETS[] = {"theme.css", "widgets.css", "flame/canvas.css",
                                          "views/overview.css", "standalone/page.css"};

struct Page {
    ReportOptions options;
    size_t most_boxes;
    json_t *root;
    Interner texts; /* in the order of the root's "texts" */
};

Page *page_new(const char *title, size_t measure_count, const ReportOptions *options)
{
    Page *page = g_new0(Page, 1);
    page->options = *options;
    page->options.json = true;
    page->options.width_px = 0; /* it cannot ask again for a zoom, so nothing is too narrow */
    page->most_boxes = CLAMP(SHARED_BOXES / measure_count, 1, MAIN_BOXES);
    page->root = json_pack("{s:o, s:n, s:i, s:[], s:[]}", "title", json_text(title), "summary",
                           "main", 0, "measures", "texts");
    return page;
}

void page_free(Page *page)
{
    json_decref(page->root);
    interner_clear(&page->texts);
    g_free(page);
}

void page_add_summary(Page *page, const Selection *selection)
{
    char *text = NULL;
    size_t size = 0;
    FILE *draft = open_memstream(&text, &size);
    g_assert(draft);
    report_summary(selection, &page->options, draft);
    fclose(draft);
    json_put(page->root, "summary", json_loadb(text, size, 0, NULL));
    free(text);
}

/* Every graph and table has much the same names, so each is written once and then numbered. */
static void share_texts(Page *page, json_t *rows)
{
    static const char *const KEYS[] = {"name", "module"};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        for (size_t k = 0; k < G_N_ELEMENTS(KEYS); k++) {
            json_t *text = json_object_get(row, KEYS[k]);
            bool added;
            uint32_t number = interner_add_string(&page->texts, json_string_value(text), &added);
            if (added)
                json_array_append(json_object_get(page->root, "texts"), text);
            json_put_integer(row, KEYS[k], number);
        }
    }
}

static json_t *graph_json(Page *page, FlameNames *names, bool is_inverted, size_t most_boxes)
{
    ReportOptions options = page->options;
    options.is_inverted = is_inverted;
    options.row_count = REPORT_DEFAULT_COUNT;
    FlameRules rules = flame_rules_of(&options, most_boxes);
    g_autoptr(Flame) flame = flame_new(names, &rules, NULL); /* only a search can fail */
    json_t *graph = flame_json_for_script(flame, &options);
    share_texts(page, json_object_get(graph, "names"));
    return graph;
}

/* The first rows by flat and by cum, so that the table is right in either order. */
static json_t *top_json(Page *page, const Profile *profile)
{
    ReportOptions options = page->options;
    options.row_count = 0;
    g_autoptr(Ranking) ranking = ranking_new(profile, &options, 0);
    size_t most = page->options.row_count < 0 ? TOP_ROWS : (size_t)page->options.row_count;
    most = most ? MIN(most, ranking->row_count) : ranking->row_count;

    json_t *top = ranking_json(ranking);
    json_t *rows = json_object_get(top, "functions");
    g_auto(Arena) scratch = {0};
    bool *has_row = arena_new(&scratch, bool, ranking->table->nodes.count + 1);
    for (int by_cum = 0; by_cum < 2; by_cum++) {
        graph_sort(ranking->graph, by_cum);
        for (size_t i = 0; i < most; i++) {
            const GraphNode *node = &ranking->graph->nodes.items[i];
            if (has_row[node->id.index])
                continue;
            has_row[node->id.index] = true;
            json_t *row = json_push_object(rows);
            ranking_put_row(ranking, row, node);
            json_put_text(row, "name", node_name(ranking->table, node->id));
            json_object_del(row, "file");
        }
    }
    share_texts(page, rows);
    json_put_integer(top, "function_count", (int64_t)ranking->row_count);
    json_put_integer(top, "row_count", (int64_t)most);
    return top;
}

static json_t *heading_json(const Page *page, const Profile *profile)
{
    Scale scale = scale_new(profile, &page->options);
    g_autoptr(GPtrArray) lines = legend_of_profile(profile, &page->options, &scale);
    json_t *heading = json_array();
    for (guint i = 0; i < lines->len; i++)
        json_array_append_new(heading, json_text(lines->pdata[i]));
    return heading;
}

void page_add_measure(Page *page, const Profile *profile, bool is_main)
{
    json_t *measures = json_object_get(page->root, "measures");
    if (is_main) {
        json_put_integer(page->root, "main", (int64_t)json_array_size(measures));
        json_put(page->root, "heading", heading_json(page, profile));
    }
    NodeRules rules = graph_options_rules(&page->options);
    g_autoptr(FlameNames) names = flame_names_new(profile, &rules);
    size_t most_boxes = is_main ? MAIN_BOXES : page->most_boxes;
    json_t *measure = json_push_object(measures);
    json_put(measure, "flame", graph_json(page, names, false, most_boxes));
    json_put(measure, "inverted", graph_json(page, names, true, (most_boxes + 1) / 2));
    json_put(measure, "top", top_json(page, profile));
}

void page_write(const Page *page, FILE *out)
{
    html_write(out,
               "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
               "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
               "<title>$ - Sonde</title>\n<style>\n",
               json_string_value(json_object_get(page->root, "title")));
    for (size_t i = 0; i < G_N_ELEMENTS(STYLESHEETS); i++)
        fputs(assets_find(STYLESHEETS[i])->text, out);
    fputs("</style>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n<script>\n", out);
    script_write("standalone/page.js", json_incref(page->root), out);
    fputs("</script>\n</body>\n</html>\n", out);
}
