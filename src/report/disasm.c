/* Instructions with their costs and source lines, in pprof's layout. */
#include "report/code.h"

#include "base/text.h"
#include "model/code_assembly.h"
#include "report/code_json.h"
#include "report/code_parts.h"
#include "report/print.h"

#include <inttypes.h>

static void write_json(const Profile *profile, const CodeAssembly *assembly, const Scale *scale,
                       FILE *out)
{
    json_t *root = code_parts_json(profile, scale, &assembly->notes);
    vec_each (body, &assembly->bodies)
        code_json_put_body(assembly, body, scale,
                           json_push_object(json_object_get(root, "routines")));
    json_write(root, out);
}

/* ";inlined file.h:12", with the function only if it is not the routine's own. */
static char *place_of(const CodeAssembly *assembly, const CodeInstruction *instruction)
{
    const SymbolLine *line = code_assembly_line(assembly, instruction, 0);
    GString *place = g_string_new(NULL);
    if (instruction->lines.count > 1)
        g_string_append_printf(place, "%s ", line->function);
    g_string_append(place, text_basename(line->file));
    if (line->line)
        g_string_append_printf(place, ":%u", line->line);
    if (place->len)
        g_string_prepend_c(place, ';');
    return g_string_free(place, FALSE);
}

static void print_body(const CodeAssembly *assembly, const CodeBody *body, const Scale *scale,
                       FILE *out)
{
    print_line(out, "ROUTINE ======================== %s", body->name);
    code_parts_print_cost(scale, &body->cost, out);
    if (body->inlined)
        print_line(out, " %s is inlined here.", body->inlined);
    if (body->module->problem || body->module->doubt)
        print_line(out, " warning: %s", body->module->problem ?: body->module->doubt);

    vec_each (instruction, &body->instructions) {
        ScaleText flat = code_parts_cell(scale, instruction->cost.flat);
        ScaleText cum = code_parts_cell(scale, instruction->cost.cum);
        g_autofree char *place = place_of(assembly, instruction);
        if (instruction->begins_part && instruction != body->instructions.items)
            print_line(out, "%32s", "...");
        if (instruction->text)
            print_line(out, "%10s %10s %10" PRIx64 ": %-39s %s", flat.text, cum.text,
                       instruction->address, instruction->text, place);
        else if (instruction->address)
            print_line(out, "%10s %10s   (no code for 0x%" PRIx64 ") %s", flat.text, cum.text,
                       instruction->address, place);
    }
}

static void write_text(const Profile *profile G_GNUC_UNUSED, const CodeAssembly *assembly,
                       const Scale *scale, FILE *out)
{
    print_line(out, "Total: %s", scale_text(scale, scale->whole).text);
    vec_each (body, &assembly->bodies)
        print_body(assembly, body, scale, out);
    print_notes(out, &assembly->notes);
}

bool report_disasm(const Profile *profile, const ReportOptions *options, FILE *out, GError **error)
{
    g_autoptr(CodeQuery) query = code_parts_query(profile, options, error);
    Disassembler how = {options->tools, options->intel_syntax};
    g_autoptr(CodeAssembly) assembly = query ? code_assembly_new(query, &how, false, error) : NULL;
    if (!assembly)
        return false;
    notes_add_all(&assembly->notes, &profile->notes);
    Scale scale = scale_new(profile, options);
    (options->json ? write_json : write_text)(profile, assembly, &scale, out);
    return true;
}
