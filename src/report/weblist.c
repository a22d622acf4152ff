/* One web page of source, whose lines unfold into inlined code and instructions. No scripts. */
#include "report/code.h"

#include "base/text.h"
#include "model/code_folds.h"
#include "report/code_parts.h"
#include "report/html.h"
#include "report/legend.h"

#include <inttypes.h>

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --dim: #636c76;\n"
    "  --rule: #d8dee4; --panel: #f5f7f9; --link: #0b5cad; --heat: 255 110 30; --warn: #fff5d1 }\n"
    "@media (prefers-color-scheme: dark) { :root { --page: #14171c; --ink: #e1e6ec;\n"
    "  --dim: #939daa; --rule: #30363f; --panel: #1c2128; --link: #79b8ff; --heat: 215 85 20;\n"
    "  --warn: #3b3113 } }\n"
    "body { margin: 0 auto; padding: 1.5rem; max-width: 90rem; background: var(--page);\n"
    "  color: var(--ink); font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }\n"
    "h1 { margin: 0 0 .25rem; font-size: 1.3rem } h2 { margin: 0; font-size: 1rem }\n"
    "p { margin: 0; color: var(--dim) } a { color: var(--link); text-decoration: none }\n"
    "h2, .row { font-family: ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace }\n"
    "nav, section { margin-top: 1.25rem; border: 1px solid var(--rule); border-radius: 6px;\n"
    "  overflow: hidden }\n"
    "section > header { padding: .6rem .9rem; background: var(--panel);\n"
    "  border-bottom: 1px solid var(--rule) }\n"
    ".warning { margin-top: .4rem; padding: .3rem .6rem; border-radius: 4px;\n"
    "  background: var(--warn); color: var(--ink) }\n"
    ".row { display: grid; grid-template-columns: 11ch 11ch 10ch 1fr auto; font-size: 12.5px;\n"
    "  padding-right: .9rem; background: rgb(var(--heat) / var(--h, 0)) }\n"
    ".row > span { text-align: right; white-space: nowrap }\n"
    ".row > span:nth-child(n+3), .heads, .note { color: var(--dim) }\n"
    ".row > span:nth-child(5) { padding-left: 2ch; white-space: normal; max-width: 60ch }\n"
    "code { font: inherit; white-space: pre-wrap; tab-size: 4; position: relative;\n"
    "  margin-left: calc(3ch + var(--d, 0) * 2ch) }\n"
    "summary { cursor: pointer; list-style: none }\n"
    "summary::-webkit-details-marker { display: none }\n"
    "summary:hover { box-shadow: inset 3px 0 var(--link) }\n"
    "summary > code::before { content: '\\25b8'; position: absolute; left: -2ch;\n"
    "  color: var(--dim) }\n"
    "[open] > summary > code::before { content: '\\25be' }\n"
    ".fold { background: var(--panel) } .asm > code { color: var(--link) }\n"
    "section > details > .fold { border-block: 1px solid var(--rule) }\n"
    "</style>\n";

static const double FULL_HEAT = 0.5; /* the opacity of a row that has all of its routine's cost */

typedef struct {
    FILE *out;
    Scale scale;
    uint64_t hottest; /* of the routine's lines */
} Page;

typedef struct {
    const char *tag;
    const char *class;
    const CodeCost *cost;
    uint32_t depth;
    const char *number;
    const char *text;
    const char *aside;
} Row;

static uint64_t size_of(GraphSum sum)
{
    return graph_magnitude(graph_figure(sum));
}

static void open_row(const Page *page, const Row *row)
{
    fprintf(page->out, "<%s class=\"row%s\"", row->tag, row->class);
    double share = page->hottest ? (double)size_of(row->cost->cum) / (double)page->hottest : 0;
    if (share > 0 || row->depth)
        fprintf(page->out, " style=\"--h:%d%%;--d:%u\"", (int)ceil(100 * FULL_HEAT * MIN(share, 1)),
                row->depth);
    html_write(page->out, "><span>$</span> <span>$</span> <span>$</span> ",
               code_parts_cell(&page->scale, row->cost->flat).text,
               code_parts_cell(&page->scale, row->cost->cum).text, row->number);
}

static void write_row(const Page *page, Row row)
{
    open_row(page, &row);
    html_write(page->out, "<code>$</code>", row.text);
    if (row.aside)
        html_write(page->out, " <span>$</span>", row.aside);
    fprintf(page->out, "</%s>\n", row.tag);
}

static void write_line(const Page *page, Row row, const CodeFold *fold);

/* The chains are no deeper than the symbolizer's, or than the lines of one location. */
// NOLINTNEXTLINE(misc-no-recursion)
static void write_inlined(const Page *page, const CodeFold *fold, uint32_t depth)
{
    static const char *const DOUBTS[] = {"", " (may have changed)", " (changed)", " (withheld)",
                                         " (not found)"};
    const SymbolLine *line = fold->line;
    g_autofree char *aside =
        g_strdup_printf("%s %s:%u%s", line->function, text_basename(line->file), line->line,
                        DOUBTS[fold->source_state]);
    const char *text = fold->text ? fold->text + strspn(fold->text, " \t") : line->function;
    write_line(page, (Row){.cost = &fold->cost, depth, "", text, aside}, fold);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void write_line(const Page *page, Row row, const CodeFold *fold)
{
    enum {
        MAX_DEPTH = 100 /* browsers flatten what is nested much deeper */
    };
    bool unfolds =
        fold && (fold->instructions.count || fold->inlined.count) && row.depth < MAX_DEPTH;
    row.tag = unfolds ? "summary" : "div";
    row.class = "";
    if (!unfolds) {
        write_row(page, row);
        return;
    }

    /* One click leads all the way down to the instructions that cost something. */
    fputs(row.depth && !code_cost_is_zero(row.cost) ? "<details open>" : "<details>", page->out);
    write_row(page, row);
    fputs("<div class=\"fold\">\n", page->out);
    vec_each (each, &fold->instructions) {
        const CodeInstruction *instruction = *each;
        g_autofree char *address = g_strdup_printf("%" PRIx64, instruction->address);
        write_row(page, (Row){"div", " asm", &instruction->cost, row.depth + 1, address,
                              instruction->text, NULL});
    }
    vec_each (inlined, &fold->inlined)
        write_inlined(page, *inlined, row.depth + 1);
    fputs("</div></details>\n", page->out);
}

static void write_warning(FILE *out, const char *text)
{
    if (text)
        html_write(out, "<p class=\"warning\">$</p>\n", text);
}

static void write_heads(FILE *out, const char *third, const char *fourth)
{
    html_write(out,
               "<div class=\"row heads\"><span>flat</span> <span>cum</span> <span>$</span> "
               "<code>$</code></div>\n",
               third, fourth);
}

static void write_routine(Page *page, const CodeRoutine *routine, size_t number)
{
    const Scale *scale = &page->scale;
    int64_t cum = graph_figure(routine->cost.cum);
    ScaleText percent = scale_percent(cum, scale->whole);
    fprintf(page->out, "<section id=\"routine-%zu\">", number);
    html_write(page->out, "<header><h2>$</h2>\n<p>$</p>\n<p>$ flat, $ cum, $ of the total</p>\n",
               routine->name, routine->file,
               scale_text(scale, graph_figure(routine->cost.flat)).text,
               scale_text(scale, cum).text, g_strchug(percent.text));
    if (routine->source.remark)
        html_write(page->out, "<p>$</p>\n", routine->source.remark);
    write_warning(page->out, routine->source.problem);
    write_warning(page->out, routine->module->problem ?: routine->module->doubt);
    fputs("</header>\n", page->out);

    page->hottest = 0;
    vec_each (line, &routine->lines)
        page->hottest = MAX(page->hottest, size_of(line->cost.cum));
    write_heads(page->out, "line", "");
    vec_each (line, &routine->lines) {
        g_autofree char *text = line->number ? g_strdup_printf("%u", line->number) : g_strdup("?");
        write_line(page, (Row){.cost = &line->cost, .number = text, .text = line->text ?: ""},
                   line->fold);
    }
    fputs("</section>\n", page->out);
}

static void write_index(Page *page, const CodeListing *listing)
{
    page->hottest = graph_magnitude(page->scale.whole);
    fputs("<nav>\n", page->out);
    write_heads(page->out, "cum%", "function");
    vec_each (routine, listing) {
        ScaleText percent = scale_percent(graph_figure(routine->cost.cum), page->scale.whole);
        open_row(page, &(Row){"div", "", &routine->cost, .number = g_strchug(percent.text)});
        fprintf(page->out, "<code><a href=\"#routine-%td\">", routine - listing->items);
        html_write(page->out, "$</a></code> <span>$</span></div>\n", routine->name,
                   text_basename(routine->file));
    }
    fputs("</nav>\n", page->out);
}

static void write_page(const Profile *profile, const ReportOptions *options,
                       const CodeListing *listing, const Notes *notes, FILE *out)
{
    Page page = {.out = out, .scale = scale_new(profile, options)};
    const char *pattern = g_regex_get_pattern(options->pattern);
    fputs(HEAD, out);
    html_write(out, "<title>$: source listing</title>\n<h1>Source listing: $</h1>\n<p>", pattern,
               pattern);
    g_autoptr(GPtrArray) legend = legend_of_profile(profile, options, &page.scale);
    for (guint i = 0; i < legend->len; i++)
        html_write(out, "$ &middot; ", (const char *)legend->pdata[i]);
    html_write(out, "Total: $</p>\n", scale_text(&page.scale, page.scale.whole).text);
    vec_each (note, notes)
        write_warning(out, *note);

    if (listing->count > 1)
        write_index(&page, listing);
    for (size_t i = 0; i < listing->count; i++)
        write_routine(&page, &listing->items[i], i);
    fputs("</html>\n", out);
}

static int compare_costs(const void *left, const void *right)
{
    const CodeRoutine *a = left, *b = right;
    return COMPARE(size_of(b->cost.flat), size_of(a->cost.flat))
               ?: COMPARE(size_of(b->cost.cum), size_of(a->cost.cum))
               ?: strcmp(a->name, b->name) ?: strcmp(a->file, b->file);
}

bool report_weblist(const Profile *profile, const ReportOptions *options, FILE *out, GError **error)
{
    g_autoptr(CodeQuery) query = code_parts_query(profile, options, error);
    if (!query)
        return false;

    /* The source is worth showing even where objdump is not to be had. */
    g_auto(Notes) notes = {0};
    g_autoptr(GError) trouble = NULL;
    Disassembler how = {options->tools, options->intel_syntax};
    g_autoptr(CodeAssembly) assembly = code_assembly_new(query, &how, true, &trouble);
    if (assembly)
        notes_add_all(&notes, &assembly->notes);
    else
        notes_add(&notes, "Instructions are not shown: %s.", trouble->message);
    notes_add_all(&notes, &profile->notes);

    g_auto(CodeListing) listing = code_listing_new(query);
    GPtrArray *folds = assembly ? code_folds_attach(query, assembly, &listing) : NULL;
    vec_sort(&listing, compare_costs);
    write_page(profile, options, &listing, &notes, out);
    g_clear_pointer(&folds, g_ptr_array_unref);
    return true;
}
