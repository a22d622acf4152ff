#include "report/code_json.h"

#include "report/code_parts.h"

#include <inttypes.h>

void code_json_put_routine(const CodeRoutine *routine, const Scale *scale, json_t *object)
{
    static const char *const STATES[] = {"found", "doubtful", "changed", "withheld", "missing"};
    json_put_text(object, "name", routine->name);
    json_put_text(object, "file", routine->file);
    json_put_text(object, "module", routine->module->path);
    code_parts_put_cost(object, scale, &routine->cost);
    json_put_text(object, "source_state", STATES[routine->source.state]);
    json_put_text(object, "source_path", routine->source.path);
    json_put_text(object, "warning", routine->source.problem);
    json_t *lines = json_put_array(object, "lines");
    vec_each (line, &routine->lines) {
        json_t *row = json_push_object(lines);
        json_put(row, "line", json_integer_if(line->number != 0, line->number));
        code_parts_put_cost(row, scale, &line->cost);
        json_put_text(row, "text", line->text);
    }
}

static void put_line(const SymbolLine *line, json_t *object)
{
    json_put_text(object, "function", line->function);
    json_put_text(object, "file", line->file);
    json_put(object, "line", json_integer_if(line->line != 0, line->line));
}

void code_json_put_body(const CodeAssembly *assembly, const CodeBody *body, const Scale *scale,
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
        put_line(code_assembly_line(assembly, instruction, 0), row);
        json_t *callers = json_put_array(row, "inlined_into");
        for (uint32_t depth = 1; depth < instruction->lines.count; depth++)
            put_line(code_assembly_line(assembly, instruction, depth), json_push_object(callers));
    }
}
