#include "report/summary_parts.h"

#include "model/profile_select.h"

enum {
    FUNCTIONS_SHOWN = 5
};

void summary_cpu_gather(CpuSummary *cpu, const Selection *selection, Notes *notes)
{
    cpu->profile = profile_select(selection, MEASURE_CPU, &cpu->absence);
    if (!cpu->profile)
        return;
    cpu->total_ns = profile_total(cpu->profile);
    cpu->functions = function_totals_new(cpu->profile, false);
    cpu->functions.count = vec_partition_point(&cpu->functions, row, row->flat.value > 0);
    cpu->functions.count = MIN(cpu->functions.count, FUNCTIONS_SHOWN);
    notes_add_all(notes, &cpu->profile->notes);
}

json_t *summary_cpu_json(const CpuSummary *cpu)
{
    if (cpu->absence)
        return json_null();
    json_t *json = json_object();
    json_put_integer(json, "total_ns", cpu->total_ns.value);
    json_t *functions = json_put_array(json, "functions");
    vec_each (function, &cpu->functions) {
        json_t *row = json_push_object(functions);
        json_put_text(row, "name", function->name);
        json_put_estimate(row, "flat", function->flat);
        json_put_estimate(row, "cum", function->cum);
    }
    return json;
}

void summary_cpu_describe(const CpuSummary *cpu, Topics *topics)
{
    Topic *topic = topics_add(topics, "cpu", "CPU");
    if (!cpu->total_ns.value) {
        topic_conclude(topic, SEVERITY_UNMEASURED, "%s",
                       cpu->absence ? cpu->absence->message : "no sample was taken");
        return;
    }
    topic_conclude(topic, SEVERITY_NORMAL, "%s, or %.0f%% of one core",
                   units_time(cpu->total_ns.value).text,
                   print_percent(cpu->total_ns.value, cpu->profile->duration_ns));
    vec_each (function, &cpu->functions) {
        TopicLine *line =
            topic_add_share(topic, units_time, function->flat, cpu->total_ns, function->name);
        line->function = function->name;
    }
    topic_add_evidence(topic, (TopicEvidence){.verb = "top"});
}

void summary_cpu_clear(CpuSummary *cpu)
{
    g_clear_error(&cpu->absence);
    g_clear_pointer(&cpu->profile, profile_free);
    function_totals_clear(&cpu->functions);
}
