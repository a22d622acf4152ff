#include "cli/verbs.h"

#include "cli/streams.h"
#include "record/doctor.h"
#include "report/json.h"
#include "report/print.h"

static void write_json(const GPtrArray *findings, FILE *out)
{
    json_t *root = json_object();
    json_t *checks = json_put_array(root, "checks");
    for (unsigned i = 0; i < findings->len; i++) {
        const DoctorFinding *finding = findings->pdata[i];
        json_t *check = json_push_object(checks);
        json_put_text(check, "key", finding->key);
        json_put_text(check, "title", finding->title);
        json_put(check, "available", json_boolean(finding->available));
        json_put_text(check, "detail", finding->detail);
        json_put_text(check, "remedy", finding->remedy);
    }
    json_write(root, out);
}

static void write_text(const GPtrArray *findings, FILE *out)
{
    for (unsigned i = 0; i < findings->len; i++) {
        const DoctorFinding *finding = findings->pdata[i];
        print_line(out, "%-4s %s", finding->available ? "yes" : "no", finding->title);
        if (finding->detail)
            print_line(out, "       %s", finding->detail);
        if (finding->remedy)
            print_line(out, "       to change that: %s", finding->remedy);
    }
}

bool run_doctor(const Invocation *invocation, int *status G_GNUC_UNUSED, GError **error)
{
    const Settings *settings = &invocation->settings;
    g_autoptr(GPtrArray) findings = doctor_examine();
    FILE *out = streams_open_output(settings->output, NULL, error);
    if (!out)
        return false;
    (settings->report.json ? write_json : write_text)(findings, out);
    return streams_close_output(out, settings->output, error);
}
