/* Instructions with their costs and source lines, in pprof's layout. */
#include "report/code.h"

#include "base/text.h"
#include "model/code_assembly.h"
#include "report/code_parts.h"
#include "report/print.h"

#include <inttypes.h>

static const SymbolLine *line_of(const CodeAssembly *assembly, const CodeInstruction *instruction,
                                 uint32_t depth)
{
    static const SymbolLine unknown = {.function = "", .system_name = "", .file = ""};
    return depth < instruction->lines.count
               ? &assembly->lines.items[instruction->lines.first + depth]
               : &unknown;
}

static void put_line(const SymbolLine *line, json_t *object)
{
    json_put_text(object, "function", line->function);
    json_put_text(object, "file", line->file);
    json_put(object, "line", json_integer_if(line->line != 0, line->line));
}

static void put_body(const CodeAssembly *assembly, const CodeBody *body, const Scale *scale,
                     json_t *object)
{
    json_put_text(object, "name", body->name);
    json_put_text(object, "module", body->module->path);
    code_parts_put_cost(object, scale, &body->cost);
    json_put_text(object, "shown_for", body->inlined);
    json_put_text(object, "warning", body->module->problem ?: body->module->doubt);
    json_t *instructions = json_put_array(object, "instructions");
    vec_each (instruction, &body->instructions) {
        json_t *row = json_push_object(instructions);
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, instruction->address);
        json_put_text(row, "address", address);
        code_parts_put_cost(row, scale, &instruction->cost);
        json_put_text(row, "text", instruction->text);
        put_line(line_of(assembly, instruction, 0), row);
        json_t *callers = json_put_array(row, "inlined_into");
        for (uint32_t depth = 1; depth < instruction->lines.count; depth++)
            put_line(line_of(assembly, instruction, depth), json_push_object(callers));
    }
}

static void write_json(const Profile *profile, const CodeAssembly *assembly, const Scale *scale,
                       FILE *out)
{
    json_t *root = code_parts_json(profile, scale, &assembly->notes);
    vec_each (body, &assembly->bodies)
        put_body(assembly, body, scale, json_push_object(json_object_get(root, "routines")));
    json_write(root, out);
}

/* ";inlined file.h:12", with the function only if it is not the routine's own. */
static char *place_of(const CodeAssembly *assembly, const CodeInstruction *instruction)
{
    const SymbolLine *line = line_of(assembly, instruction, 0);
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
