#include "report/calls.h"

#include "base/text.h"
#include "model/profile_rewrite.h"
#include "report/site.h"

#include <inttypes.h>

/* Where the call is in the innermost of the listed functions, if it is in any. */
static bool find_site(const CallList *list, const CallCost *call, Site *site)
{
    const Profile *profile = list->profile;
    const Location *location = call->location;
    for (uint32_t i = 0; i < location->lines.count; i++) {
        Line line = profile->lines.items[location->lines.first + i];
        if (!list->has_function[line.function.index])
            continue;
        const Function *function = &profile->functions.items[line.function.index];
        *site = (Site){
            .function = profile_text(profile, function->name),
            .file = profile_text(profile, function->file),
            .module = profile_text(profile, profile_mapping(profile, location->mapping)->path),
            .line = (uint32_t)line.number,
        };
        return true;
    }
    return false;
}

json_t *calls_json(const CallList *list)
{
    json_t *calls = json_array();
    vec_each (call, list->costs) {
        Site site;
        if (json_array_size(calls) == list->limit || !find_site(list, call, &site))
            continue;
        json_t *row = json_push_object(calls);
        json_put_text(row, "function", site.function);
        json_put_text(row, "module", site.module);
        json_put_integer(row, "address",
                         (int64_t)profile_file_address(list->profile, call->location));
        json_put_text(row, "file", site.file);
        json_put_integer(row, "line", (int64_t)site.line);
        json_put_figure(row, "value", call->value, list->profile->is_recorded);
        json_t *callees = json_put_array(row, "callees");
        vec_each (callee, &call->callees) {
            json_t *item = json_push_object(callees);
            json_put_text(item, "name", callee->name);
            json_put_figure(item, "value", callee->value, list->profile->is_recorded);
        }
    }
    return calls;
}

void calls_write_text(const CallList *list, UnitFormat format, FILE *out)
{
    size_t count = 0;
    vec_each (call, list->costs) {
        Site site;
        if (!find_site(list, call, &site) || count++ >= list->limit)
            continue;
        g_autofree char *place = site_text(&site);
        if (call->location->address)
            print_line(out, "%10s  %s at %s%s0x%" PRIx64, format(call->value.value).text, place,
                       text_basename(site.module), *site.module ? "+" : "",
                       profile_file_address(list->profile, call->location));
        else
            print_line(out, "%10s  %s", format(call->value.value).text, place);
        vec_each (callee, &call->callees)
            print_line(out, "%10s  %10s  %s", "", format(callee->value.value).text, callee->name);
    }
    if (!count)
        print_line(out, "(none has a value)");
    else if (count > list->limit)
        print_omitted(out, count - list->limit, "more call");
}
